//! The truth that load tests check replicas against. Nothing in it has been through the encoder.

use throng_proto::v1::{Census, Relations};

use super::{Body, Space};
use crate::plan::WorldConstants;

impl Space {
    /// Every entity as of the last published tick. Call it before anything changes again.
    pub fn census(&self) -> Census {
        let published_ms = self.now_ms() - i64::from(self.constants.tick_ms);
        let WorldConstants { cell_size, view_cells, gravity, .. } = self.constants;
        let mut census = Census {
            cell_size,
            cell_margin: WorldConstants::CELL_MARGIN,
            view_cells,
            tolerance: self.tolerance.metres,
            ..Census::default()
        };
        for body in self.bodies.iter().filter(|body| !body.gone) {
            census.ids.push(body.id.0);
            census.positions.extend(body.motion_at(published_ms, gravity).position.to_array());
            census.cells.extend([body.cell.x, body.cell.y, body.cell.z]);
            if body.hidden || body.sight.is_some() || body.ride.is_some() {
                census.relations.insert(body.id.0, self.relations(body));
            }
        }
        for id in &self.zone_wide.entities {
            census.relations.entry(id.0).or_default().zone_wide = true;
        }
        census
    }

    fn relations(&self, body: &Body) -> Relations {
        let sight = || body.sight.as_deref().into_iter();
        let revealed =
            sight().flat_map(|sight| sight.revealed.keys()).filter_map(|id| self.body(*id));
        Relations {
            hidden: body.hidden,
            zone_wide: false,
            carrier: body.ride.as_ref().map_or(0, |ride| ride.carrier.0),
            tracked: sight().flat_map(|sight| sight.always()).map(|id| id.0).collect(),
            revealed: revealed
                .filter(|other| body.may_see(other))
                .map(|other| other.id.0)
                .collect(),
        }
    }
}
