//! The playable page, and the description of the world that it draws.

use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use bytes::Bytes;
use serde_json::{Value, json};
use throng_world::engine::{WorldPlan, ZonePlan, metres};

use crate::world_file::Meshes;

/// For a game other than the sample, the page offers only what the engine does.
pub(crate) fn routes(world: &WorldPlan, meshes: &Meshes, build: &str, is_sample: bool) -> Router {
    let zone = |zone: &ZonePlan| {
        let corners =
            meshes.get(&zone.name).into_iter().flat_map(|mesh| mesh.triangles()).flatten();
        json!({
            "name": zone.name,
            "start": zone.start,
            "min": zone.min.to_array(),
            "max": zone.max.to_array(),
            "entrance": zone.entrance.to_array(),
            "triangles": corners.flat_map(|corner| corner.to_array()).map(metres).collect::<Value>(),
        })
    };
    let zones: Value = world.zones.iter().map(zone).collect();
    let text =
        Bytes::from(json!({ "sample": is_sample, "build": build, "zones": zones }).to_string());
    throng_web::playable_page()
        .route("/world.json", get(async move || ([(CONTENT_TYPE, "application/json")], text)))
}
