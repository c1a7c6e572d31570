//! The part of the stored scene that 0.2 has added: keyed records, parcels, a copy of an instanced zone, a
//! web shop's key, a ban and a deleted character. It is all Eve's, so that it changes nobody else's bag.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use prost::Message;
use serde_json::{Value, json};
use throng::client::{Lobby, NewCharacter};
use throng_persistence::store::Store;
use throng_proto::v1::{Record, RecordKind};
use throng_sample_game::messages::{
    Bag, DungeonOrder, Goods, GuildOrder, MailOrder, Parcel, Post, action::Kind, bank_order,
    dungeon_order, guild_order, mail_order, notice, settled,
};
use throng_tests::{deployment::Deployment, servers::eventually};

use crate::{
    parcels::bank,
    support::{Player, join},
};

pub(super) const SHOP_SECRET: (&str, &str) =
    ("PARCEL_SECRET", "a-secret-for-the-fixtures-web-shop-only");
const BANKED_COINS: u64 = 5;
const GIFT_COINS: u64 = 9;

async fn until_settled(player: &mut Player, kind: settled::Kind) -> Parcel {
    let parcel = |notice| match notice {
        notice::Kind::Settled(settled) if settled.durable && settled.kind() == kind => {
            settled.parcel
        }
        _ => None,
    };
    player.notice(parcel).await
}

async fn send_gift(deployment: &Deployment) {
    let gift = Parcel { goods: Some(Bag { coins: GIFT_COINS, ..Bag::default() }), kind: None };
    let data = BASE64_STANDARD.encode(gift.encode_to_vec());
    let body = json!({ "idempotency_key": "order 1", "to": "Eve", "data": data });
    assert_eq!(deployment.admin_json(SHOP_SECRET.1, "/api/parcels", Some(body)).await.0, 200);
}

pub(super) async fn play(deployment: &Deployment) {
    let mut eve = join(deployment, "Eve").await;
    let goods = |coins| Goods { items: Vec::new(), coins };
    bank(&mut eve, bank_order::Kind::Deposit(goods(BANKED_COINS)));
    let letter = Post { to: "Cy".into(), text: "Grüße".into(), goods: Some(goods(3)) };
    eve.send(Kind::Mail(MailOrder { kind: Some(mail_order::Kind::Post(letter)) }));
    eve.send(Kind::Guild(GuildOrder { kind: Some(guild_order::Kind::Join("Owls".into())) }));
    until_settled(&mut eve, settled::Kind::Received).await;
    eventually("every parcel's arrival", async || {
        eve.poll();
        let records = deployment.gm("keys").await["keyed_records"].as_array()?.len();
        (records == 3 && deployment.gm("parcels").await["new"] == 0).then_some(())
    })
    .await;
    eve.send(Kind::Dungeon(DungeonOrder { kind: Some(dungeon_order::Kind::Enter(true)) }));
    eve.placed().await;
    eve.client.log_out();
    eve.goodbye().await;
    send_gift(deployment).await;

    deployment.gm("ban mallory sold gold").await;
    let mut lobby = Lobby::connect(deployment.login("Eve")).await.unwrap();
    let deleted = lobby.create(NewCharacter::named("Fay")).await.unwrap().id;
    lobby.delete(deleted).await.unwrap();
}

/// The bytes of every keyed record and parcel.
pub(super) async fn contents(store: &Store) -> Vec<Value> {
    let mut records: Vec<Record> = store.export_with(true).try_collect().await.unwrap();
    records.retain(|record| !matches!(record.kind(), RecordKind::Character | RecordKind::Entity));
    records.sort_by_key(|record| record.id);
    let row = |record: Record| json!({ "id": record.id, "name": record.name, "body": BASE64_STANDARD.encode(record.body) });
    records.into_iter().map(row).collect()
}

pub(super) async fn assert_play_goes_on(deployment: &Deployment) {
    let mut eve = join(deployment, "Eve").await;
    // The letter comes back too, once the fixtures are old enough for it to expire.
    while until_settled(&mut eve, settled::Kind::Received).await.goods.unwrap().coins != GIFT_COINS
    {
    }
    bank(&mut eve, bank_order::Kind::Look(true));
    let held = |notice| if let notice::Kind::Bank(held) = notice { Some(held) } else { None };
    assert_eq!(eve.notice(held).await.coins, BANKED_COINS);
    eve.send(Kind::Guild(GuildOrder { kind: Some(guild_order::Kind::Look(true)) }));
    let roster =
        |notice| if let notice::Kind::Roster(roster) = notice { Some(roster) } else { None };
    assert_eq!(eve.notice(roster).await.members[0].name, "Eve");
    let banned = Lobby::connect(deployment.login("mallory")).await.err().unwrap();
    assert_eq!(banned.code, throng::Code::BANNED);
}
