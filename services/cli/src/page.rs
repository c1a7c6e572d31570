//! The playable page, and the description of the world that it draws.

use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use bytes::Bytes;
use glam::Vec3;
use serde_json::{Value, json};
use throng_nav::Agent;
use throng_world::engine::{Level, WorldPlan, ZonePlan, metres};

use crate::levels::Levels;

/// The page does without a level that has more.
const MAX_LEVEL_TRIANGLES: usize = 100_000;

/// For a game other than the sample, the page offers only what the engine does.
pub(crate) fn routes(world: &WorldPlan, levels: &Levels, build: &str, is_sample: bool) -> Router {
    let zone = |zone: &ZonePlan| {
        let Level { collision, mesh } = &levels[&zone.name];
        let collision =
            collision.iter().filter(|level| level.triangles().len() <= MAX_LEVEL_TRIANGLES);
        let Agent { radius, height, climb, slope } = zone.level.agent;
        json!({
            "name": zone.name,
            "start": zone.start,
            "min": zone.min.to_array(),
            "max": zone.max.to_array(),
            "entrance": zone.entrance.to_array(),
            "triangles": numbers(mesh.iter().flat_map(|mesh| mesh.triangles())),
            "level": numbers(collision.flat_map(|level| level.triangles())),
            "agent": { "radius": metres(radius), "height": metres(height), "climb": metres(climb), "slope": slope },
        })
    };
    let zones: Value = world.zones.iter().map(zone).collect();
    let text =
        Bytes::from(json!({ "sample": is_sample, "build": build, "zones": zones }).to_string());
    throng_web::playable_page()
        .route("/world.json", get(async move || ([(CONTENT_TYPE, "application/json")], text)))
}

fn numbers(triangles: impl Iterator<Item = [Vec3; 3]>) -> Value {
    triangles.flatten().flat_map(|corner| corner.to_array()).map(metres).collect()
}
