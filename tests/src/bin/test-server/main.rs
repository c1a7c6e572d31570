//! The `throng` command as the tests run it: the sample game or, if `THRONG_TEST_GAME` is set, the
//! post office or one whose rules misbehave on request. It is the Rust client's puppet too, which saves
//! linking another program.

mod puppet;

use std::process::ExitCode;

use throng::{DataError, EntityId, Game, Outcome, RequestId, Save, Zone};
use throng_sample_game::{SampleGame, scenarios};
use throng_tests::post_office::PostOffice;

/// Its data counts a player's "add" actions, and each answer tells the player the count.
#[derive(Clone)]
struct Fragile;

impl Game for Fragile {
    type Data = u8;

    fn world(&self) -> &str {
        throng_tests::EMPTY_WORLD
    }

    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<u8> {
        Ok(0)
    }

    fn encode(&self, count: &u8) -> Vec<u8> {
        vec![*count]
    }

    fn decode(&self, bytes: &[u8]) -> Result<u8, DataError> {
        Ok(*bytes.first().ok_or("it is empty")?)
    }

    fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
        match action {
            b"add" => *zone.edit(player, Save::Now)? += 1,
            b"port" => return zone.port(player, "marsh", None),
            b"dawdle" => std::thread::sleep(std::time::Duration::from_millis(40)),
            b"ask for ever" => return zone.request(std::future::pending()).map(drop),
            b"ask" => {
                zone.request(async { panic!("a request was asked to") })?;
                return zone
                    .request(async {
                        tokio::task::spawn_blocking(|| b"answer".to_vec()).await.unwrap_or_default()
                    })
                    .map(drop);
            }
            b"panic" => {
                *zone.edit(player, Save::Now)? = 99;
                panic!("a rule was asked to");
            }
            _ => {}
        }
        zone.tell(player, vec![*zone.data(player)?])
    }

    fn answered(
        &mut self,
        zone: &mut Zone<Self>,
        _: RequestId,
        answer: Option<Vec<u8>>,
    ) -> Outcome {
        let players: Vec<EntityId> = zone.players().collect();
        players.into_iter().try_for_each(|player| {
            zone.tell(player, answer.clone().unwrap_or_else(|| b"none".to_vec()))
        })
    }
}

fn main() -> ExitCode {
    match std::env::var("THRONG_TEST_GAME").as_deref() {
        Ok("post office") => return throng::run(<PostOffice>::default()),
        Ok("puppet") => {
            puppet::play().expect("the puppet stays connected");
            return ExitCode::SUCCESS;
        }
        Ok(_) => return throng::run(Fragile),
        Err(_) => {}
    }
    scenarios()
        .into_iter()
        .fold(throng::App::new(SampleGame::default()), throng::App::scenario)
        .run()
}
