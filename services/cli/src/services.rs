//! Each service's settings, and how it is started from them, alone or beside the others.

use std::{sync::Arc, time::Duration};

use clap::{Arg, ArgAction, ArgMatches};
use throng_gateway::{Delay, GatewayService, SPARE_SOCKETS, Tls};
use throng_platform::{
    Platform, process,
    queue::QueueAddress,
    rpc::Persistence,
    secret::Secret,
    settings::{Reader, Setting},
};
use throng_proto::{capability, v1::Welcome};
use throng_world::{
    Game,
    engine::{SavePolicy, WorldPlan},
};
use tokio::net::TcpListener;

use crate::{
    settings::{
        CHECKPOINT, GRACE, MAX_ACCOUNT_CONNECTIONS, MAX_CONNECTIONS, ONE_CHARACTER, PARCEL_SECRET,
        PUBLIC_EXPORT, SAVE_PERIOD, SEARCH_BUDGET, SNAPSHOT_BUDGET, STOP_DEADLINE, TLS_CERT,
        TLS_KEY, ZONE_THREADS,
    },
    token_settings::TokenSettings,
};

/// Not a setting, so that no file or variable left lying about can switch it on.
pub(crate) const NO_SAVES: &str = "measure-without-saves";

pub(crate) fn no_saves_arg() -> Arg {
    let help = "Save only logouts and ports, to measure what saving costs. Items WILL be lost and duplicated";
    Arg::new(NO_SAVES).long(NO_SAVES).action(ArgAction::SetTrue).hide_short_help(true).help(help)
}

pub(crate) struct ZoneSettings {
    saves: SavePolicy,
    grace: Duration,
    stop_deadline: Duration,
    search_budget: u32,
    one_character_per_account: bool,
    threads: usize,
}

impl ZoneSettings {
    pub(crate) const SETTINGS: [&Setting; 7] = [
        &SAVE_PERIOD,
        &CHECKPOINT,
        &GRACE,
        &ONE_CHARACTER,
        &STOP_DEADLINE,
        &SEARCH_BUDGET,
        &ZONE_THREADS,
    ];

    pub(crate) fn read(reader: &mut Reader, matches: &ArgMatches) -> Self {
        Self {
            saves: SavePolicy {
                period_ms: reader.number(&SAVE_PERIOD),
                checkpoint_ms: reader.number(&CHECKPOINT),
                enabled: !matches
                    .try_get_one::<bool>(NO_SAVES)
                    .is_ok_and(|given| given == Some(&true)),
            },
            search_budget: reader.number(&SEARCH_BUDGET) as u32,
            one_character_per_account: reader.optional(&ONE_CHARACTER).unwrap_or_default(),
            threads: match reader.number(&ZONE_THREADS) {
                0 => 2 * std::thread::available_parallelism().map_or(1, usize::from),
                threads => threads as usize,
            },
            grace: Duration::from_millis(reader.number(&GRACE)),
            stop_deadline: Duration::from_millis(reader.number(&STOP_DEADLINE)),
        }
    }

    pub(crate) fn config(
        self,
        (world, levels): (Arc<WorldPlan>, crate::levels::Levels),
        advertise: String,
        persistence: Persistence,
        queue: Option<QueueAddress>,
    ) -> throng_zone::Config {
        let Self { saves, grace, stop_deadline, search_budget, one_character_per_account, threads } =
            self;
        throng_zone::Config {
            world,
            levels,
            search_budget,
            advertise,
            persistence,
            queue,
            saves,
            grace,
            one_character_per_account,
            stop_deadline,
            threads,
        }
    }
}

pub(crate) struct GatewaySettings {
    pub tokens: TokenSettings,
    public_export: bool,
    parcel_secret: Option<Secret>,
    /// TLS settings were given, good or bad.
    pub wants_tls: bool,
    tls: Option<Tls>,
    max_connections: usize,
    max_account_connections: usize,
    snapshot_bytes_per_second: usize,
    pub dev: Option<DevGateway>,
}

/// What only `dev`'s gateway has, beside an open admin port.
#[derive(Default)]
pub(crate) struct DevGateway {
    pub guests: bool,
    pub pages: axum::Router,
    pub delay: Delay,
}

/// The console and its API.
pub(crate) fn console(gateway: &GatewayService) -> axum::Router {
    gateway.admin_routes().merge(throng_web::console())
}

impl GatewaySettings {
    pub(crate) const SETTINGS: [&Setting; 7] = [
        &PARCEL_SECRET,
        &TLS_CERT,
        &TLS_KEY,
        &PUBLIC_EXPORT,
        &MAX_CONNECTIONS,
        &MAX_ACCOUNT_CONNECTIONS,
        &SNAPSHOT_BUDGET,
    ];

    pub(crate) fn read(reader: &mut Reader) -> Self {
        let tls = match (reader.optional(&TLS_CERT), reader.optional(&TLS_KEY)) {
            (None, None) => None,
            (Some(certificate), Some(key)) => Some(Tls::load(certificate, key)),
            _ => Some(Err("give --tls-cert and --tls-key together".to_owned())),
        };
        Self {
            tokens: TokenSettings::read(reader),
            public_export: reader.optional(&PUBLIC_EXPORT).unwrap_or_default(),
            parcel_secret: reader.optional(&PARCEL_SECRET),
            wants_tls: tls.is_some(),
            tls: tls.and_then(|loaded| loaded.map_err(|problem| reader.problem(problem)).ok()),
            dev: None,
            max_connections: reader.number(&MAX_CONNECTIONS) as usize,
            max_account_connections: reader.number(&MAX_ACCOUNT_CONNECTIONS) as usize,
            snapshot_bytes_per_second: reader.number(&SNAPSHOT_BUDGET) as usize * 1000,
        }
    }

    pub(crate) fn start(
        self,
        game: &impl Game,
        world: &WorldPlan,
        persistence: Persistence,
        listener: TcpListener,
        platform: &Platform,
    ) -> GatewayService {
        let Self { tokens, tls, max_connections, snapshot_bytes_per_second, dev, .. } = self;
        let (open_admin, DevGateway { guests, pages, delay }) =
            (dev.is_some(), dev.unwrap_or_default());
        if let Err(problem) = process::make_room_for(max_connections + SPARE_SOCKETS) {
            tracing::warn!("{problem}, or lower --max-connections");
        }
        let constants = world.constants;
        let welcome = Welcome {
            tick_ms: constants.tick_ms,
            gravity: constants.gravity,
            slow_lane_ms: constants.slow_lane_ticks() * constants.tick_ms,
            capabilities: capability::OF_SERVER.map(String::from).into(),
            ..Welcome::default()
        };
        let build = game.build().to_owned();
        let config = throng_gateway::Config {
            persistence,
            token_secret: tokens.secret,
            provider: tokens.provider,
            public_export: self.public_export,
            parcel_secret: self.parcel_secret,
            lobby: Arc::new(game.clone()),
            commands: game.commands(),
            guests,
            open_admin,
            tls,
            pages,
            delay,
            build,
            welcome,
            zones: world.fixed_zones().map(|zone| zone.name.clone()).collect(),
            max_connections,
            max_account_connections: self.max_account_connections,
            snapshot_bytes_per_second,
        };
        GatewayService::start(config, listener, platform)
    }
}
