//! The admin port's API, behind the console and `throng gm`.

use std::{
    collections::hash_map::Entry,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::{
        DefaultBodyLimit, FromRequestParts, Query, State,
        rejection::{JsonRejection, QueryRejection},
    },
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use throng_platform::{admin, tokens::Identity};
use throng_proto::{Code, MAX_CLIENT_MESSAGE_BYTES, v1::Refusal};

use super::{ImportRequest, Outcome, require_game_master, words::typed_zone};
use crate::Gateway;

/// The largest record, as base64.
const MAX_IMPORT_BYTES: usize = 2 << 20;

type Shared = State<Arc<Gateway>>;

/// Whoever the request's token names.
struct Caller(Identity);

#[derive(Deserialize)]
struct CommandRequest {
    command: String,
}

#[derive(Deserialize)]
struct MapRequest {
    zone: String,
    #[serde(default)]
    player: String,
}

pub(crate) fn routes(gateway: Arc<Gateway>) -> Router {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/map", get(map))
        .route("/api/command", post(command))
        .route("/api/import", post(import).layer(DefaultBodyLimit::max(MAX_IMPORT_BYTES)))
        .layer(DefaultBodyLimit::max(MAX_CLIENT_MESSAGE_BYTES))
        .with_state(gateway)
}

impl FromRequestParts<Arc<Gateway>> for Caller {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Response> {
        match admin::bearer_token(&parts.headers) {
            "" if gateway.config.open_admin => {
                Ok(Self(Identity { account: "this machine".to_owned(), game_master: true }))
            }
            "" => Err(Code::BAD_TOKEN.because("this needs a game master's token")),
            token => gateway.verifier.verify(token).await.map(|token| Self(token.identity)),
        }
        .map_err(|refusal| refuse(&refusal))
    }
}

async fn status(State(gateway): Shared, Caller(who): Caller) -> Response {
    respond(
        async {
            require_game_master(&who)?;
            gateway.with_permit(&who, gateway.status()).await
        }
        .await,
    )
}

async fn map(
    State(gateway): Shared,
    Caller(who): Caller,
    request: Result<Query<MapRequest>, QueryRejection>,
) -> Response {
    let outcome = async {
        require_game_master(&who)?;
        let Query(MapRequest { zone, player }) =
            request.map_err(|rejection| Code::BAD_COMMAND.because(rejection.body_text()))?;
        if !player.is_empty() {
            gateway.log_watching(&who.account, &player);
        }
        gateway.with_permit(&who, gateway.map(typed_zone(&zone), &player)).await
    };
    respond(outcome.await)
}

async fn command(
    State(gateway): Shared,
    Caller(who): Caller,
    request: Result<Json<CommandRequest>, JsonRejection>,
) -> Response {
    match request {
        Ok(Json(request)) => respond(gateway.command(&who, "admin port", &request.command).await),
        Err(rejection) => reject(&rejection),
    }
}

async fn import(
    State(gateway): Shared,
    Caller(who): Caller,
    request: Result<Json<ImportRequest>, JsonRejection>,
) -> Response {
    match request {
        Ok(Json(request)) => {
            let line =
                format!("character import {:?} --account {:?}", request.character, request.account);
            respond(
                gateway
                    .run_logged(&who, "admin port", &line, gateway.import(request, &who.account))
                    .await,
            )
        }
        Err(rejection) => reject(&rejection),
    }
}

pub(crate) fn reject(rejection: &JsonRejection) -> Response {
    admin::refusal(rejection.status(), &Code::BAD_COMMAND.because(rejection.body_text()))
}

impl Gateway {
    /// The map is asked for every second, so each watcher and player are logged once a minute.
    fn log_watching(&self, account: &str, player: &str) {
        let (mut watched, pair) = (self.watched.lock(), (account.to_owned(), player.to_owned()));
        watched.retain(|_, since| since.elapsed() < Duration::from_secs(60));
        if let Entry::Vacant(new) = watched.entry(pair) {
            new.insert(Instant::now());
            tracing::info!(account, player, "a game master watches a player's view");
        }
    }
}

pub(crate) fn respond(outcome: Outcome) -> Response {
    outcome.map_or_else(|refusal| refuse(&refusal), |value| Json(value).into_response())
}

fn refuse(refusal: &Refusal) -> Response {
    let status = match Code(refusal.code) {
        Code::BAD_TOKEN | Code::TOKEN_EXPIRED => StatusCode::UNAUTHORIZED,
        Code::NOT_ALLOWED | Code::BANNED => StatusCode::FORBIDDEN,
        Code::BUSY | Code::INBOX_FULL => StatusCode::TOO_MANY_REQUESTS,
        Code::IDEMPOTENCY_KEY_USED => StatusCode::CONFLICT,
        Code::UNAVAILABLE | Code::UPGRADING => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_REQUEST,
    };
    admin::refusal(status, refusal)
}
