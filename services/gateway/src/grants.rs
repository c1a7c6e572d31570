//! `POST /api/parcels`, by which a web shop sends a parcel. Its secret opens this route alone.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, FromRequestParts, State, rejection::JsonRejection},
    http::request::Parts,
    response::Response,
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use throng_platform::{admin, rpc::PersistenceClient, telemetry};
use throng_proto::{
    Code, MAX_PARCEL_BYTES, check_key,
    v1::{GrantRequest, Refusal},
};
use tracing::{Instrument, Span, info_span};

use crate::{
    Gateway,
    gm::{api, call_failed},
};

/// Requests that one gateway carries out at once.
pub(crate) const AT_ONCE: usize = 32;
const MAX_BODY_BYTES: usize = 32 << 10;
const CALL_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ParcelRequest {
    idempotency_key: String,
    /// A character's name or id, or `key:` and a key.
    to: String,
    /// Base64.
    data: String,
    /// Without it, the gateway's own.
    schema: Option<u32>,
}

/// Shows that the request has the secret, before its body is read.
struct Shop;

pub(crate) fn routes(gateway: Arc<Gateway>) -> Router {
    Router::new()
        .route("/api/parcels", post(send))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(gateway)
}

impl FromRequestParts<Arc<Gateway>> for Shop {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Response> {
        let fix = match &gateway.config.parcel_secret {
            Some(secret) if secret.matches(admin::bearer_token(&parts.headers)) => return Ok(Self),
            Some(_) => "send the value of --parcel-secret as a bearer token",
            None if gateway.config.open_admin => return Ok(Self),
            None => "this gateway takes no parcels; start it with --parcel-secret",
        };
        Err(api::respond(Err(Code::BAD_TOKEN.because(fix))))
    }
}

async fn send(
    State(gateway): State<Arc<Gateway>>,
    _: Shop,
    request: Result<Json<ParcelRequest>, JsonRejection>,
) -> Response {
    match request {
        Ok(Json(request)) => {
            let span = info_span!("grant", otel.kind = "server");
            let outcome = gateway.grant(request).instrument(span.clone()).await;
            api::respond(outcome.map_err(|refusal| telemetry::report(refusal, "a web shop", &span)))
        }
        Err(rejection) => api::reject(&rejection),
    }
}

impl Gateway {
    async fn grant(&self, request: ParcelRequest) -> Result<Value, Refusal> {
        let ParcelRequest { idempotency_key, to, data, schema } = request;
        check_key(&idempotency_key)
            .map_err(|fix| Code::BAD_KEY.because(format!("for idempotency_key, {fix}")))?;
        let data = BASE64_STANDARD
            .decode(data)
            .map_err(|error| Code::BAD_COMMAND.because(format!("data is not base64: {error}")))?;
        if data.len() > MAX_PARCEL_BYTES {
            return Err(
                Code::OVER_LIMIT.because(format!("a parcel has {MAX_PARCEL_BYTES} bytes at most"))
            );
        }
        let own_schema = self.check_receiver(&to)?;
        let busy = |_| Code::BUSY.because(format!("this gateway sends {AT_ONCE} parcels at once"));
        let _turn = self.grants.try_acquire().map_err(busy)?;
        let request = GrantRequest {
            idempotency_key,
            to,
            schema: schema.unwrap_or(own_schema),
            data: data.into(),
            traceparent: telemetry::traceparent(&Span::current()),
        };
        let reply = self
            .config
            .persistence
            .call(CALL_TIMEOUT, &request, PersistenceClient::grant)
            .await
            .map_err(call_failed)?;
        if let Some(refusal) = reply.refusal {
            return Err(refusal);
        }
        tracing::info!(
            key = request.idempotency_key,
            to = request.to,
            reply.parcel,
            reply.repeated,
            "a web shop sends a parcel"
        );
        Ok(json!({ "parcel": reply.parcel, "repeated": reply.repeated }))
    }

    /// Refuses what this gateway can tell that no parcel can go to now. Returns the game's schema.
    pub(crate) fn check_receiver(&self, to: &str) -> Result<u32, Refusal> {
        if *self.router.is_upgrading.borrow() {
            return Err(Code::UPGRADING.because(
                "nothing was sent, since not every replica is known to be of this release",
            ));
        }
        self.config
            .lobby
            .check_parcel(to.trim_start().strip_prefix("key:"))
            .map_err(throng_world::Refusal::into_wire)
    }
}
