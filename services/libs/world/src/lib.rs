//! Throng's simulation of one zone, and the [`Game`] trait that a studio implements.
//!
//! Nothing here does I/O, reads a clock or waits. The zone service feeds a world its input and
//! steps it; the same input and seed give the same output.

mod account;
mod commands;
mod game;
mod ids;
mod keyed;
mod level;
mod lobby;
mod movement;
mod npcs;
mod parcels;
mod plan;
mod refusal;
mod relay;
mod saves;
mod simulation;
mod social;
mod space;
mod timers;
mod topics;
mod watches;
mod zone;

pub use account::Account;
pub use commands::{CommandCall, GameCommand};
pub use game::{DataError, Game};
pub use ids::{EntityId, Receipt, RecordId, RequestId};
pub use keyed::{KeyedKind, KeyedRecord, KeyedRules};
pub use level::Deck;
pub use lobby::{LobbyCharacter, checked_name};
pub use movement::{ClientMove, Mobility};
pub use npcs::{Chase, Routine};
pub use parcels::{Address, Delivery, Parcel, Receiver};
pub use plan::Spawn;
pub use refusal::{Outcome, Refusal};
pub use saves::Save;
pub use space::{Class, Effect};
pub use throng_nav::{Cuboid, Geometry};
pub use throng_proto::{Channel, Code, Motion};
pub use throng_text::names::look_alike as names_look_alike;
pub use topics::TopicMessage;
pub use zone::{
    FoundCharacter, LeaveCause, NewEntity, Party, PartyAction, PartyMember, RayHit, Zone,
};

/// What Throng's own services and tests drive a world with. It may change with any release.
#[doc(hidden)]
pub mod engine {
    pub use crate::{
        commands::CommandScope,
        ids::{LinkId, ViewerId},
        keyed::{Shard, ShardOutput},
        level::Level,
        lobby::LobbyRules,
        npcs::Search,
        plan::{
            CollisionCheck, LevelPlan, MeshSource, ObstaclePlan, PlanError, Problem, SpawnArea,
            WorldConstants, WorldPlan, ZonePlan,
        },
        saves::{Commit, SavePolicy, describe_record, read_record},
        simulation::{Contact, Notice, Output, Settings, Simulation, TickPhase},
        space::{Space, metres},
        zone::{FreePlaces, REQUEST_TIMEOUT, Work},
    };
}
