//! Tag: a whole game in one file. Whoever is "it" scores a point by touching somebody, who is then it.

use std::process::ExitCode;

use throng::{
    App, Class, DataError, EntityId, Game, Outcome, Refusal, Save, Vec3, Zone,
    client::Event,
    loadtest::{Area, Bot, Player, Scenario, Walk},
};

const WORLD: &str = r#"
[[zone]]
name = "yard"
min = [-50, 0, -50]
max = [50, 20, 50]
entrance = [0, 0, 0]
"#;
/// The slot of public state that tells everyone who is it.
const IT_SLOT: u32 = 0;

#[derive(Clone, Default)]
struct Tag {
    it: Option<EntityId>,
}

impl Tag {
    fn make_it(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        if let Some(last) = self.it.replace(player) {
            zone.set_state(last, IT_SLOT, Vec::new()).ok();
        }
        zone.set_state(player, IT_SLOT, vec![1])?;
        zone.tell(player, b"You are it".to_vec())
    }
}

impl Game for Tag {
    /// A player's score. A real game would have a protobuf message here.
    type Data = u32;

    fn world(&self) -> &str {
        WORLD
    }

    fn create(&mut self, _: &mut Zone<Self>, _name: &str, _options: &[u8]) -> Outcome<u32> {
        Ok(0)
    }

    fn encode(&self, score: &u32) -> Vec<u8> {
        score.to_le_bytes().to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<u32, DataError> {
        Ok(u32::from_le_bytes(bytes.try_into()?))
    }

    /// If whoever was it has gone, somebody else is.
    fn tick(&mut self, zone: &mut Zone<Self>) -> Outcome {
        let vacant = self.it.is_none_or(|it| zone.data(it).is_err());
        let successor = zone.players().next().filter(|_| vacant);
        successor.map_or(Ok(()), |player| self.make_it(zone, player))
    }

    /// The only action is to touch whoever is near.
    fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, _action: &[u8]) -> Outcome {
        if self.it != Some(player) {
            return Err(Refusal::new(1, "NOT_IT", "run!"));
        }
        let near = zone.within(zone.position(player)?, 3.0, Class::Player);
        let touched = near.into_iter().find(|other| *other != player);
        let touched = touched.ok_or_else(|| Refusal::new(2, "MISSED", "nobody is in reach"))?;
        *zone.edit(player, Save::Soon)? += 1;
        self.make_it(zone, touched)
    }
}

/// A bot that runs about, and reaches out twice a second while it is it.
#[derive(Default)]
struct Runner {
    is_it: bool,
}

impl Bot for Runner {
    fn frame(&mut self, player: &mut Player) {
        Walk::within(Area::Disc { centre: Vec3::ZERO, radius: 10.0 }).steer(player);
        if self.is_it && player.random() < 0.1 {
            player.act(Vec::new());
        }
    }

    fn event(&mut self, player: &mut Player, event: &Event) {
        match event {
            Event::Message(_) => {
                self.is_it = true;
                player.count("tags");
            }
            Event::Refused(refusal) if refusal.name == "NOT_IT" => self.is_it = false,
            _ => {}
        }
    }
}

struct Playtime;

impl Scenario for Playtime {
    fn name(&self) -> &str {
        "tag"
    }

    fn about(&self) -> &str {
        "Everyone plays tag"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        (0..players).map(|_| Box::new(Runner::default()) as Box<dyn Bot>).collect()
    }

    fn must_happen(&self) -> Vec<&str> {
        vec!["tags"]
    }
}

fn main() -> ExitCode {
    // The bots of `dev` play too. If they only walked, the first to be it would stay it.
    App::new(Tag::default()).scenario(Box::new(Playtime)).company(Box::new(Playtime)).run()
}

#[test]
fn a_touch_scores_a_point_that_survives_a_crash() {
    let mut harness = throng::testing::Harness::new(Tag::default());
    let (ada, bob) = (harness.join("Ada"), harness.join("Bob"));
    harness.act(ada, Vec::new());
    harness.run(std::time::Duration::from_secs(2));
    assert!(harness.events(bob).contains(&Event::Message(b"You are it".to_vec())));

    harness.crash("yard");
    harness.run(std::time::Duration::from_secs(2));
    let entity = harness.entity(ada);
    assert_eq!(harness.with_zone("yard", |_, zone| zone.data(entity).copied()), Ok(1));
}
