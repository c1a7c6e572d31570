//! Parcels, keyed records and topics, in a game whose parcels say what to do with them.

mod keyed;
mod parcels;
mod topics;

use throng::{
    Address, Outcome, Zone,
    testing::{Harness, PlayerId},
};
use throng_proto::v1::{OperatorRequest, ParcelRow, operator_request::Kind};
use throng_tests::post_office::PostOffice;

use crate::stage::{GROUND, secs};

type Office = Harness<PostOffice>;

fn office() -> (Office, PlayerId, PlayerId) {
    let mut office = Harness::new(PostOffice::default());
    let (ada, bob) = (office.join("Ada"), office.join("Bob"));
    office.run(secs(0.5));
    (office, ada, bob)
}

fn key(key: &str) -> Address {
    Address::Key(key.into())
}

trait Post {
    fn ground<T>(&mut self, rule: impl FnOnce(&mut Zone<PostOffice>) -> T) -> T;
    fn address(&self, player: PlayerId) -> Address;
    /// Without running.
    fn try_post(&mut self, from: PlayerId, to: &Address, order: &str) -> Outcome;
    /// Sends them in one tick, and runs for two seconds.
    fn post(&mut self, from: PlayerId, to: &Address, orders: &[&str]);
    /// What the database has.
    fn text(&self, of: &Address) -> Option<String>;
    fn parcels(&self) -> Vec<ParcelRow>;
    fn heard(&mut self, zone: &str) -> Vec<String>;
    fn port(&mut self, player: PlayerId, to: &str);
}

impl Post for Office {
    fn ground<T>(&mut self, rule: impl FnOnce(&mut Zone<PostOffice>) -> T) -> T {
        self.with_zone(GROUND, |_, zone| rule(zone))
    }

    fn address(&self, player: PlayerId) -> Address {
        Address::Record(self.record(player))
    }

    fn try_post(&mut self, from: PlayerId, to: &Address, order: &str) -> Outcome {
        let (zone, entity) = (self.zone_of(from).to_owned(), self.entity(from));
        self.with_zone(&zone, |_, zone| zone.send(entity, to, |_| Ok(order.into()))).map(drop)
    }

    fn post(&mut self, from: PlayerId, to: &Address, orders: &[&str]) {
        orders.iter().for_each(|order| self.try_post(from, to, order).unwrap());
        self.run(secs(2.0));
    }

    fn text(&self, of: &Address) -> Option<String> {
        match of {
            Address::Key(key) => self
                .saved_keyed_records()
                .remove(key)
                .map(|bytes| String::from_utf8(bytes).unwrap()),
            Address::Record(record) => self.saved().remove(record),
            _ => None,
        }
    }

    fn parcels(&self) -> Vec<ParcelRow> {
        let request =
            OperatorRequest { kind: Some(Kind::ListParcels(String::new())), ..Default::default() };
        self.with_store(async |store| store.operate(&request, 0).await).unwrap().0.parcels
    }

    fn heard(&mut self, zone: &str) -> Vec<String> {
        self.with_zone(zone, |game, _| std::mem::take(&mut game.heard))
    }

    fn port(&mut self, player: PlayerId, to: &str) {
        let (zone, entity) = (self.zone_of(player).to_owned(), self.entity(player));
        self.with_zone(&zone, |_, zone| zone.port(entity, to, None)).unwrap();
        self.run(secs(1.5));
    }
}
