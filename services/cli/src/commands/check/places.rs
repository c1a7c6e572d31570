//! Whether a place where players appear is on the ground, and what the likely mistake is if not.

use glam::{Vec3, vec3};
use throng_nav::limits::SNAP_M;
use throng_world::engine::{Level, ZonePlan};

/// The rest of a sentence about the place.
pub(super) fn misplaced(zone: &ZonePlan, level: &Level, place: Vec3) -> Option<String> {
    let mesh = level.mesh.as_ref()?;
    let nearest = mesh.nearest(place, f32::MAX)?;
    let distance = nearest.distance(place);
    if distance <= SNAP_M {
        let centre = |feet: Vec3| feet + Vec3::Y * zone.level.agent.height / 2.0;
        let is_buried = level
            .collision
            .as_ref()
            .is_some_and(|level| !level.is_clear(centre(place), centre(nearest)));
        return is_buried.then(|| format!("at {place} is inside a wall or under the ground; the nearest ground is at {nearest:.1}"));
    }
    let key = if zone.level.navmesh.is_some() { "navmesh" } else { "collision" };
    let fix = if mesh.nearest(place * vec3(-1.0, 1.0, 1.0), SNAP_M).is_some() {
        format!(
            "it would be on it with X mirrored, so check {key}_axes, which must be \"unity\" for Unity's exports"
        )
    } else {
        format!("move it there, or check {key}_scale and {key}_axes")
    };
    Some(format!(
        "at {place} is {distance:.1} m off the navmesh, whose nearest point is {nearest:.1}; {fix}"
    ))
}
