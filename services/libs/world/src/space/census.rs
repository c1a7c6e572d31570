//! The truth that load tests check replicas against. Nothing in it has been through the encoder.

use throng_proto::v1::{Census, TrueEntity};

use super::{Body, Space};
use crate::plan::Rules;

impl Space {
    /// Every entity as of the last published tick. Call it before anything changes again.
    pub fn census(&self) -> Census {
        let published_ms = self.now_ms() - i64::from(self.rules.tick_ms);
        let describe = |body: &Body| {
            let sight = || body.sight.as_deref().into_iter();
            let revealed =
                sight().flat_map(|sight| sight.revealed.keys()).filter_map(|id| self.body(*id));
            TrueEntity {
                id: body.id.0,
                position: Some(body.motion_at(published_ms, self.rules.gravity).position.into()),
                cell: Some(body.cell.into()),
                hidden: body.hidden,
                zone_wide: self.zone_wide.contains(&body.id),
                tracked: sight().flat_map(|sight| sight.always()).map(|id| id.0).collect(),
                revealed: revealed
                    .filter(|other| body.may_see(other))
                    .map(|other| other.id.0)
                    .collect(),
            }
        };
        Census {
            cell_size: self.rules.cell_size,
            cell_margin: Rules::CELL_MARGIN,
            view_cells: self.rules.view_cells,
            entities: self.bodies.iter().filter(|body| !body.gone).map(describe).collect(),
        }
    }
}
