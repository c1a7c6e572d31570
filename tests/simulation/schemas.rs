//! Saved data of older and newer versions of a game.

use prost::Message;
use throng::{DataError, Game, Outcome, Zone, client::Event, testing::Harness};
use throng_proto::v1::RecordBody;

use crate::{saves::tamper, stage::secs};

/// Its data lists the upgrades that it has been through.
#[derive(Clone)]
struct Third;

impl Game for Third {
    type Data = Vec<u8>;
    const SCHEMA: u32 = 3;

    fn world(&self) -> &str {
        throng_tests::EMPTY_WORLD
    }
    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Vec<u8>> {
        Ok(Vec::new())
    }
    fn encode(&self, data: &Vec<u8>) -> Vec<u8> {
        data.clone()
    }
    fn decode(&self, bytes: &[u8]) -> Result<Vec<u8>, DataError> {
        Ok(bytes.to_vec())
    }
    fn upgrade(&self, schema: u32, bytes: Vec<u8>) -> Result<Vec<u8>, DataError> {
        Ok([bytes, vec![schema as u8]].concat())
    }
}

/// Logs in and out on a record with these versions. Returns the goodbye, and what is then stored.
fn visit(schema: u32, format: u32) -> (String, u32, Vec<u8>) {
    let mut harness = Harness::new(Third);
    let first = harness.join("Ada");
    harness.log_out(first);
    harness.run(secs(1.0));
    tamper(&harness, first, |record, body| {
        (record.schema, body.format, body.data) = (schema, format, vec![9].into())
    });
    let second = harness.join("Ada");
    harness.log_out(second);
    harness.run(secs(1.0));
    let Some(Event::Disconnected(goodbye)) = harness.events(second).pop() else {
        panic!("no goodbye")
    };
    let record = harness
        .with_store(async |store| store.record(harness.record(first).0).await)
        .unwrap()
        .unwrap()
        .record;
    (goodbye.name, record.schema, RecordBody::decode(record.body).unwrap().data.into())
}

#[test]
fn older_data_goes_through_each_upgrade_in_turn() {
    assert_eq!(visit(1, 1), ("LOGGED_OUT".into(), 3, vec![9, 1, 2]));
    assert_eq!(visit(3, 1), ("LOGGED_OUT".into(), 3, vec![9]));
}

#[test]
fn newer_data_is_refused_and_left_untouched() {
    assert_eq!(visit(4, 1), ("RECORD_UNREADABLE".into(), 4, vec![9]));
    assert_eq!(visit(1, 2), ("RECORD_UNREADABLE".into(), 1, vec![9]));
}
