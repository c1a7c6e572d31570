//! What game masters are shown of a space: its cells' load, and why a viewer sees what it sees.

use std::collections::BTreeMap;

use throng_proto::{
    Cell,
    v1::{CellLoad, MapEntity, Seen, Sphere},
};

use super::{Body, Class, Space};
use crate::EntityId;

const MAX_MAP_ENTITIES: usize = 20_000;
const MAX_SEEN: usize = 5000;

/// Rounded to centimetres.
pub fn metres(exact: f32) -> f64 {
    (f64::from(exact) * 100.0).round() / 100.0
}

fn class_name(class: Class) -> String {
    ["player", "creature", "inert"][class as usize].to_owned()
}

impl Space {
    /// Every occupied cell, and the entities up to a limit: players first, and inert ones last.
    pub(crate) fn overview(&self) -> (Vec<CellLoad>, Vec<MapEntity>) {
        let mut bodies: Vec<&Body> = self.bodies.iter().filter(|body| !body.gone).collect();
        let mut cells = BTreeMap::<Cell, CellLoad>::new();
        for body in &bodies {
            let Cell { x, y, z } = body.cell;
            let new = || CellLoad { cell: vec![x, y, z], ..CellLoad::default() };
            let load = cells.entry(body.cell).or_insert_with(new);
            *[&mut load.players, &mut load.creatures, &mut load.inert][body.class as usize] += 1;
            load.moving += u32::from(!body.truth.is_still());
        }
        bodies.sort_by_key(|body| body.class as u8);
        let entities = bodies.iter().take(MAX_MAP_ENTITIES).map(|body| {
            let [x, y, z] = self.place_of(body).to_array().map(metres);
            let class = class_name(body.class);
            MapEntity { entity: body.id.0, class, name: String::new(), x, y, z }
        });
        (cells.into_values().collect(), entities.collect())
    }

    /// The personal lane comes first, and then the nearest.
    pub(crate) fn sphere(&self, viewer: EntityId) -> Option<Sphere> {
        let viewer_body = self.body(viewer)?;
        let view = self.view(viewer_body.cell);
        let near = self.grid.occupied_in(view).flat_map(|cell| self.grid.bodies_in(cell));
        let shared = near.map(|index| &self.bodies[index]).filter(|body| !body.hidden);
        let personal = self.lane_members(Some(viewer_body), viewer_body.cell);
        let distance = |body: &Body| self.place_of(body).distance(self.place_of(viewer_body));
        let mut all: Vec<(bool, f32, &Body)> = (personal.into_iter().map(|body| (false, body)))
            .chain(shared.map(|body| (true, body)))
            .map(|(is_shared, body)| (is_shared, distance(body), body))
            .collect();
        all.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let seen = |&(is_shared, distance, body): &(bool, f32, &Body)| Seen {
            entity: body.id.0,
            name: String::new(),
            class: class_name(body.class),
            metres: metres(distance),
            lane: if is_shared { "shared" } else { "personal" }.to_owned(),
            why: self.reasons(viewer_body, body),
        };
        let Cell { x: cell_x, y: cell_y, z: cell_z } = viewer_body.cell;
        let sees = all.iter().take(MAX_SEEN).map(seen).collect();
        Some(Sphere { cell_x, cell_y, cell_z, count: all.len() as u32, sees })
    }

    fn reasons(&self, viewer_body: &Body, body: &Body) -> String {
        let sight = viewer_body.sight.as_deref();
        let is_other = body.id != viewer_body.id;
        let reasons = [
            (!is_other, "self"),
            (is_other && self.view(viewer_body.cell).contains(body.cell), "near"),
            (is_other && sight.is_some_and(|sight| sight.party.contains(&body.id)), "party"),
            (sight.is_some_and(|sight| sight.tracked.contains(&body.id)), "tracked"),
            (self.zone_wide.entities.contains(&body.id), "zone-wide"),
            (is_other && body.hidden, "hidden but revealed"),
            (body.is_carrier(), "carrier"),
        ];
        let held = reasons.into_iter().filter_map(|(holds, reason)| holds.then_some(reason));
        held.collect::<Vec<_>>().join(", ")
    }

    fn place_of(&self, body: &Body) -> glam::Vec3 {
        body.motion_at(self.now_ms(), self.constants.gravity).position
    }
}
