//! A cluster of real processes whose replicas can be killed and started again.

use std::{
    collections::HashSet,
    ffi::OsString,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use throng_client::Login;
use throng_loadtest::engine::{Inspector, Plan, ServiceProcess, Target};
use throng_platform::{rpc::Persistence, secret::Secret, tokens::Identity};
use tokio::process::Command;

use crate::servers::{Postgres, Redis, eventually, free_address};

pub struct Deployment {
    /// What replicas are started from.
    pub program: PathBuf,
    settings: Vec<(OsString, OsString)>,
    pub token_secret: Secret,
    pub cluster_secret: Secret,
    /// Persistence replicas come back at the same addresses, as they would behind a name.
    pub writer_addresses: Vec<SocketAddr>,
    pub gateway_address: SocketAddr,
    pub gateways: Vec<ServiceProcess>,
    pub zones: Vec<ServiceProcess>,
    pub writers: Vec<ServiceProcess>,
    pub postgres: Option<Postgres>,
    pub redis: Option<Redis>,
    pub database: String,
    _folder: TempDir,
}

/// What to deploy. Settings are named as in their variables, without `THRONG_`.
pub struct Layout<'a> {
    pub program: &'a str,
    /// PostgreSQL and Redis, instead of SQLite alone.
    pub real_servers: bool,
    /// Of the zone and persistence services.
    pub replicas: usize,
    pub world: &'a str,
    pub settings: &'a [(&'a str, &'a str)],
}

impl Layout<'_> {
    pub async fn deploy(&self) -> Deployment {
        let mut deployment = self.prepare().await;
        for _ in 0..self.replicas {
            deployment.add_writer().await;
            deployment.add_zone().await;
        }
        deployment.add_gateway().await;
        deployment
    }

    /// With its servers, and no replicas yet.
    pub async fn prepare(&self) -> Deployment {
        let folder = tempfile::tempdir().expect("a folder");
        let world = folder.path().join("world.toml");
        std::fs::write(&world, self.world).expect("the folder is writable");
        let (postgres, redis) = if self.real_servers {
            (Some(Postgres::start().await), Some(Redis::start().await))
        } else {
            (None, None)
        };
        let database = postgres.as_ref().map_or(
            format!("sqlite:{}?mode=rwc", folder.path().join("throng.db").display()),
            Postgres::url,
        );
        let (token_secret, cluster_secret) = (Secret::random(), Secret::random());
        let writer_addresses: Vec<SocketAddr> =
            (0..self.replicas).map(|_| free_address()).collect();
        let given = [
            ("WORLD", world.to_str().expect("the path is text")),
            ("DATABASE", &database),
            ("REDIS", &redis.as_ref().map(Redis::url).unwrap_or_default()),
            (
                "PERSISTENCE",
                &writer_addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
            ),
            ("TOKEN_SECRET", token_secret.expose()),
            ("CLUSTER_SECRET", cluster_secret.expose()),
            ("MAX_CONNECTIONS", "900"),
            ("LOG", &std::env::var("THRONG_LOG").unwrap_or_else(|_| "off".to_owned())),
        ];
        let settings = given.iter().chain(self.settings).map(variable).collect();
        Deployment {
            program: Path::new(self.program).to_owned(),
            settings,
            token_secret,
            cluster_secret,
            writer_addresses,
            gateway_address: free_address(),
            gateways: Vec::new(),
            zones: Vec::new(),
            writers: Vec::new(),
            postgres,
            redis,
            database,
            _folder: folder,
        }
    }
}

impl Deployment {
    /// Takes the first address that no running writer has.
    pub async fn add_writer(&mut self) {
        let address = self.free_writer_address();
        self.writers.push(self.start("persistence", Some(address), &[]).await);
    }

    fn free_writer_address(&self) -> SocketAddr {
        let is_free = |address: &&SocketAddr| {
            self.writers.iter().all(|writer| writer.addresses.listen != **address)
        };
        *self.writer_addresses.iter().find(is_free).expect("a writer is down")
    }

    pub async fn add_zone(&mut self) {
        self.zones.push(self.start("zone", None, &[]).await);
    }

    /// The first takes `gateway_address`.
    pub async fn add_gateway(&mut self) {
        self.gateways.push(
            self.start("gateway", self.gateways.is_empty().then_some(self.gateway_address), &[])
                .await,
        );
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.gateway_address)
    }

    pub fn token(&self, account: &str, game_master: bool) -> String {
        Identity { account: account.to_owned(), game_master }
            .sign(&self.token_secret, Duration::from_secs(3600))
    }

    pub fn login(&self, account: &str) -> Login {
        Login::new(&self.url(), &self.token(account, true))
    }

    pub fn inspector(&self) -> Inspector {
        Inspector::new(&self.login("inspector"), &self.token("inspector", true))
            .expect("the URL is valid")
    }

    pub async fn persistence(&self) -> Persistence {
        Persistence::connect(self.writers[0].addresses.listen.into(), &self.cluster_secret).await
    }

    pub fn target(&self) -> Target<'static> {
        Target::Remote { url: self.url(), token_secret: Some(self.token_secret.clone()) }
    }

    /// A request to the first gateway's admin port, with its status and its JSON. It posts `command`.
    pub async fn admin(&self, token: &str, path: &str, command: Option<&str>) -> (u16, Value) {
        self.admin_json(token, path, command.map(|line| json!({ "command": line }))).await
    }

    /// The same with any body.
    pub async fn admin_json(&self, token: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        let url = format!("http://{}{path}", self.gateways[0].addresses.admin);
        let bearer = format!("Bearer {token}");
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let mut response = tokio::task::spawn_blocking(move || match body {
            Some(body) => agent.post(url).header("authorization", bearer).send_json(body),
            None => agent.get(url).header("authorization", bearer).call(),
        })
        .await
        .expect("it does not panic")
        .expect("the gateway answers");
        (response.status().as_u16(), response.body_mut().read_json().unwrap_or_default())
    }

    /// A game master's command, which must succeed.
    pub async fn gm(&self, line: &str) -> Value {
        let (status, answer) = self.try_gm(line).await;
        assert_eq!(status, 200, "{line}: {answer}");
        answer
    }

    pub async fn try_gm(&self, line: &str) -> (u16, Value) {
        self.admin(&self.token("gm", true), "/api/command", Some(line)).await
    }

    /// Each running zone's name, epoch and replica.
    pub async fn leases(&self) -> Vec<[Value; 3]> {
        let answer = self.gm("replicas").await;
        let zones = answer["zones"].as_array().expect("a table").iter();
        zones.map(|zone| ["name", "epoch", "replica"].map(|key| zone[key].clone())).collect()
    }

    /// Waits until every replica answers broadcasts, and the three zones are spread evenly.
    pub async fn settled(&self) {
        let replicas = self.gateways.len() + self.zones.len() + self.writers.len();
        eventually("every replica, and an even spread", async || {
            let (_, status) = self.admin(&self.token("gm", true), "/api/status", None).await;
            let holders: Vec<_> =
                status["zones"].as_array()?.iter().map(|zone| zone["replica"].as_str()).collect();
            let is_even = holders.len() == 3
                && HashSet::<_>::from_iter(holders).len() == self.zones.len().min(3);
            let ready = status["replicas"].as_array()?.iter().filter(|row| row["ready"] == true);
            (ready.count() == replicas && is_even).then_some(())
        })
        .await;
    }

    /// The index of the zone replica that runs a zone.
    pub async fn holder(&self, zone: &str) -> usize {
        let series = format!("throng_zone_players{{zone=\"{zone}\"}}");
        eventually("the zone's holder", async || {
            for (index, replica) in self.zones.iter().enumerate() {
                if replica.scraper().read().await.ok()?.contains_key(&series) {
                    return Some(index);
                }
            }
            None
        })
        .await
    }

    /// `settings` replace the deployment's own.
    pub async fn start(
        &self,
        service: &str,
        address: Option<SocketAddr>,
        settings: &[(&str, &str)],
    ) -> ServiceProcess {
        let flags: Vec<String> =
            address.iter().map(|address| format!("--listen={address}")).collect();
        ServiceProcess::start(&self.program, service, &flags, &self.settings_with(settings))
            .await
            .expect("the service starts")
    }

    /// A command with the deployment's settings and these, which stops when its input closes.
    pub fn command(&self, arguments: &[&str], settings: &[(&str, &str)]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .envs([("THRONG_LISTEN", "127.0.0.1:0"), ("THRONG_ADMIN", "127.0.0.1:0")]);
        command.env("THRONG_METRICS_SECRET", Secret::random().expose());
        command.envs(self.settings_with(settings)).kill_on_drop(true);
        command
    }

    fn settings_with(&self, more: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
        self.settings.iter().cloned().chain(more.iter().map(variable)).collect()
    }
}

fn variable((name, value): &(&str, &str)) -> (OsString, OsString) {
    let prefix = if name.starts_with("OTEL_") { "" } else { "THRONG_" };
    (format!("{prefix}{name}").into(), value.into())
}

pub fn plan(players: usize, seconds: u64) -> Plan {
    let (start_zone, build) = ("proving-ground".to_owned(), String::new());
    Plan {
        players,
        seconds,
        logins_at_once: 64,
        start_zone,
        tick_ms: 50,
        build,
        websocket: false,
        trusted: None,
        plain_encoding: false,
        pace_ms: 0,
        course: Default::default(),
        check_totals: true,
        clean_up: false,
        interrupt: Default::default(),
    }
}

/// The value of one series of a service's metrics, or 0.
pub async fn metric(service: &ServiceProcess, series: &str) -> f64 {
    service.scraper().read().await.unwrap().get(series).copied().unwrap_or(0.0)
}

/// The status and the text of one of a service's probes.
pub async fn probe(service: &ServiceProcess, path: &str) -> (u16, String) {
    let request = ureq::get(format!("http://{}{path}", service.addresses.admin));
    let request = request.config().proxy(None).http_status_as_error(false).build();
    let calling = tokio::task::spawn_blocking(|| request.call());
    let mut response = calling.await.expect("it does not panic").expect("the service answers");
    (response.status().as_u16(), response.body_mut().read_to_string().expect("it is text"))
}

/// Waits until a service shows a problem with a part in its metrics, and in `/healthz` with these words.
pub async fn until_failing(service: &ServiceProcess, part: &str, words: impl ToString) {
    let (series, words) = (format!("throng_failing{{part=\"{part}\"}}"), words.to_string());
    eventually(&format!("a problem with {part} that says {words}"), async || {
        let (status, text) = probe(service, "/healthz").await;
        (status == 503 && text.contains(&words) && metric(service, &series).await == 1.0)
            .then_some(())
    })
    .await;
}

pub async fn until_healthy(service: &ServiceProcess) {
    eventually("health", async || (probe(service, "/healthz").await.0 == 200).then_some(())).await;
}

/// Writes a certificate and its key. Returns the certificate, and both files' paths.
pub fn issue_certificate(folder: &Path) -> (String, [String; 2]) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let files = [("cert.pem", issued.cert.pem()), ("key.pem", issued.signing_key.serialize_pem())];
    let paths = files.map(|(name, pem)| {
        std::fs::write(folder.join(name), pem).unwrap();
        folder.join(name).display().to_string()
    });
    (issued.cert.pem(), paths)
}
