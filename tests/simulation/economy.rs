//! The sample game's bank, mail, guilds, markets and tells.

use std::collections::BTreeSet;

use prost::Message;
use throng::{
    Account, Address, Save,
    client::{Event, NewCharacter},
    testing::PlayerId,
};
use throng_sample_game::messages::{
    Bag, Bid, Browse, Goods, GuildOrder, Ignore, Item, Listings, Mailbox, Parcel, Port, Post, Say,
    Sell, Tell, action::Kind, bank_order, guild_order, mail_order, market_order, notice, parcel,
    say,
};

use crate::stage::{Play, Stage, bank, mail, market, secs, stage};

/// Returns the last notice.
fn order(stage: &mut Stage, player: PlayerId, kind: Kind) -> Option<notice::Kind> {
    stage.send(player, kind);
    stage.run(secs(1.0));
    stage.notices(player).pop()
}

fn first_item(stage: &mut Stage, player: PlayerId) -> Goods {
    Goods { items: vec![stage.bag(player).items[0].serial], coins: 0 }
}

fn holdings(stage: &Stage, player: PlayerId) -> (usize, u64) {
    let bag = stage.saved_bag(player);
    (bag.items.len(), bag.coins)
}

fn browse(stage: &mut Stage, player: PlayerId, page: u32) -> Listings {
    stage.send(player, market(market_order::Kind::Browse(Browse { market: "Sword".into(), page })));
    stage.run(secs(0.25));
    let Some(notice::Kind::Listings(listings)) = stage.notices(player).pop() else {
        panic!("no listings")
    };
    listings
}

/// Returns the listing's id.
fn sell_sword(stage: &mut Stage, seller: PlayerId, seconds: u32) -> u64 {
    let item = first_item(stage, seller).items[0];
    order(
        stage,
        seller,
        market(market_order::Kind::Sell(Sell { item, price: 30, min_bid: 5, seconds })),
    );
    browse(stage, seller, 0).listings[0].id
}

fn bid(listing: u64, coins: u64) -> Kind {
    market(market_order::Kind::Bid(Bid { market: "Sword".into(), listing, coins }))
}

fn lines(stage: &mut Stage, player: PlayerId) -> Vec<String> {
    let line = |event| {
        if let Event::Topic { from, text, .. } = event {
            Some(format!("{from}: {text}"))
        } else {
            None
        }
    };
    stage.events(player).into_iter().filter_map(line).collect()
}

#[test]
fn of_50_who_buy_one_listing_at_once_one_gets_it_and_nobody_is_reloaded() {
    let mut stage = stage();
    let (seller, buyers) = (stage.join("Seller"), stage.crowd(50));
    let listing = sell_sword(&mut stage, seller, 600);
    let bodies: Vec<_> = buyers.iter().map(|buyer| stage.entity(*buyer)).collect();
    buyers.iter().for_each(|buyer| stage.send(*buyer, bid(listing, 30)));
    stage.run(secs(1.0));
    let mut bags: Vec<_> = buyers.iter().map(|buyer| holdings(&stage, *buyer)).collect();
    bags.sort_unstable();
    assert_eq!(bags, [&[(4, 100); 49][..], &[(5, 70)]].concat());
    assert_eq!(holdings(&stage, seller), (3, 130));
    assert!(
        buyers.iter().map(|buyer| stage.entity(*buyer)).eq(bodies) && stage.warnings().is_empty()
    );
}

#[test]
fn of_two_characters_who_withdraw_one_item_from_two_zones_one_gets_it() {
    let (mut stage, account) = (stage(), Account::new("family"));
    let [ada, bob] = ["Ada", "Bob"].map(|name| {
        let character = stage.create_character(&account, NewCharacter::named(name)).unwrap();
        stage.join_as(&account, character)
    });
    order(&mut stage, bob, Kind::Port(Port { zone: "marsh".into() }));
    let sword = first_item(&mut stage, ada);
    order(&mut stage, ada, bank(bank_order::Kind::Deposit(sword.clone())));
    let Some(notice::Kind::Bank(held)) = order(&mut stage, bob, bank(bank_order::Kind::Look(true)))
    else {
        panic!()
    };
    assert_eq!(held.items[0].serial, sword.items[0]);
    [ada, bob]
        .iter()
        .for_each(|player| stage.send(*player, bank(bank_order::Kind::Withdraw(sword.clone()))));
    stage.run(secs(1.0));
    assert_eq!(holdings(&stage, ada).0 + holdings(&stage, bob).0, 8);
    assert_eq!(
        (stage.saved_totals(), stage.saved_parcels().len(), stage.warnings().len()),
        ((8, 200), 0, 0)
    );
}

#[test]
fn a_gift_waits_for_room_in_the_bag() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    let items = (1..=13).map(|serial| Item { serial, name: "Gem".into() }).collect();
    let gift = Parcel { goods: Some(Bag { items, ..Bag::default() }), kind: None }.encode_to_vec();
    for _ in 0..2 {
        stage.grant("order 1", &Address::Record(stage.record(ada)), gift.clone()).unwrap();
    }
    stage.run(secs(1.0));
    assert_eq!((holdings(&stage, ada).0, stage.saved_parcels().len()), (4, 1));
    let sword = first_item(&mut stage, ada);
    order(&mut stage, ada, bank(bank_order::Kind::Deposit(sword)));
    assert_eq!((holdings(&stage, ada).0, stage.saved_parcels().len()), (16, 0));
}

#[test]
fn an_auction_ends_after_a_crash_and_pays_an_offline_seller() {
    let mut stage = stage();
    let [seller, low, high] = ["Seller", "Low", "High"].map(|name| stage.join(name));
    let listing = sell_sword(&mut stage, seller, 10);
    stage.log_out(seller);
    for (player, coins) in [(low, 4), (low, 5), (high, 9), (low, 9)] {
        order(&mut stage, player, bid(listing, coins));
    }
    stage.crash_keyed_record("market:Sword");
    assert_eq!([holdings(&stage, low), holdings(&stage, high)], [(4, 100), (4, 91)]);
    stage.run(secs(6.0));
    let seller = stage.join("Seller");
    stage.run(secs(0.5));
    assert_eq!([seller, high].map(|player| holdings(&stage, player)), [(3, 109), (5, 91)]);
}

#[test]
fn a_market_pages_through_10_000_listings_and_takes_no_more() {
    let mut stage = stage();
    let seller = stage.join("Seller");
    let entity = stage.entity(seller);
    for serials in Vec::from_iter(1..=10_001_u64).chunks(2500) {
        stage.ground(|zone| {
            for &item in serials {
                let goods = Some(Bag {
                    items: vec![Item { serial: item, name: "Sword".into() }],
                    ..Bag::default()
                });
                let kind = Some(parcel::Kind::Sell(Sell {
                    item,
                    price: 1 + item * 7919 % 100_000,
                    min_bid: 1,
                    seconds: 3600,
                }));
                zone.send(entity, &Address::Key("market:Sword".into()), |_| {
                    Ok(Parcel { goods, kind }.encode_to_vec())
                })
                .unwrap();
            }
        });
        stage.run(secs(1.0));
    }
    let listings: Vec<_> =
        (0..=200).flat_map(|page| browse(&mut stage, seller, page).listings).collect();
    assert!(listings.is_sorted_by_key(|listing| listing.price));
    assert_eq!(
        BTreeSet::from_iter(listings.iter().map(|listing| listing.item)),
        (1..=10_000).collect()
    );
    assert_eq!((browse(&mut stage, seller, 0).pages, holdings(&stage, seller).0), (200, 5));
}

#[test]
fn mail_reaches_an_offline_character_with_its_attachment() {
    let mut stage = stage();
    let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
    stage.log_out(bob);
    let goods = Some(Goods { coins: 7, ..first_item(&mut stage, ada) });
    let post = |to: &str| {
        mail(mail_order::Kind::Post(Post {
            to: to.into(),
            text: "Yours.".into(),
            goods: goods.clone(),
        }))
    };
    stage.send(ada, post("Nobody"));
    stage.run(secs(0.5));
    assert_eq!(
        (stage.refusals(ada), holdings(&stage, ada)),
        (vec!["NO_SUCH_PLAYER".to_owned()], (4, 100))
    );
    order(&mut stage, ada, post("bob"));
    let bob = stage.join("Bob");
    let Some(notice::Kind::Mailbox(Mailbox { letters })) =
        order(&mut stage, bob, mail(mail_order::Kind::Look(true)))
    else {
        panic!()
    };
    assert_eq!((&*letters[0].from, &*letters[0].text), ("Ada", "Yours."));
    for _ in 0..2 {
        order(&mut stage, bob, mail(mail_order::Kind::Collect(letters[0].id)));
    }
    assert_eq!([holdings(&stage, ada), holdings(&stage, bob)], [(3, 93), (5, 107)]);
    assert!(stage.saved_keyed_records().is_empty());
}

#[test]
fn a_letter_that_is_not_collected_in_30_days_goes_back() {
    let mut stage = stage();
    let (ada, _) = (stage.join("Ada"), stage.join("Bob"));
    let goods = Some(first_item(&mut stage, ada));
    order(
        &mut stage,
        ada,
        mail(mail_order::Kind::Post(Post { to: "Bob".into(), text: String::new(), goods })),
    );
    for (days, items) in [(29, 3), (1, 4)] {
        stage.skip_wall_time(std::time::Duration::from_secs(days * 24 * 3600));
        stage.run(secs(1.0));
        assert_eq!(holdings(&stage, ada).0, items);
    }
}

#[test]
fn a_guild_chats_across_zones_and_lists_who_is_online() {
    let mut stage = stage();
    let [ada, bob, eve] = ["Ada", "Bob", "Eve"].map(|name| stage.join(name));
    let guild = |kind| Kind::Guild(GuildOrder { kind: Some(kind) });
    for (player, name) in [(ada, "The Few"), (bob, "Others"), (bob, "the few"), (eve, "The Few")] {
        order(&mut stage, player, guild(guild_order::Kind::Join(name.into())));
    }
    order(&mut stage, eve, guild(guild_order::Kind::Leave(true)));
    order(&mut stage, bob, Kind::Port(Port { zone: "marsh".into() }));
    stage
        .send(ada, Kind::Say(Say { channel: say::Channel::Guild.into(), text: "Well met".into() }));
    stage.run(secs(0.5));
    assert_eq!([bob, eve].map(|player| lines(&mut stage, player)), [vec!["Ada: Well met"], vec![]]);
    stage.log_out(ada);
    stage.run(secs(0.5));
    let Some(notice::Kind::Roster(roster)) =
        order(&mut stage, bob, guild(guild_order::Kind::Look(true)))
    else {
        panic!()
    };
    assert_eq!(
        roster.members.iter().map(|member| (&*member.name, &*member.zone)).collect::<Vec<_>>(),
        [("Ada", ""), ("Bob", "marsh")]
    );
    assert_eq!(Vec::from_iter(stage.saved_keyed_records().into_keys()), ["guild:the few"]);

    // Only a guild's members are beyond the build before guilds.
    let entity = stage.entity(eve);
    stage.ground(|zone| zone.edit(entity, Save::Now).map(drop)).unwrap();
    stage.run(secs(0.5));
    let schema = |player| {
        stage.everything().iter().find(|record| record.id == stage.record(player).0).unwrap().schema
    };
    assert_eq!([schema(bob), schema(eve)], [2, 1]);
}

#[test]
fn a_tell_reaches_one_who_neither_ignores_its_speaker_nor_hides() {
    let mut stage = stage();
    let [ada, bob, eve] = ["Ada", "Bob", "Eve"].map(|name| stage.join(name));
    order(&mut stage, bob, Kind::Port(Port { zone: "marsh".into() }));
    order(&mut stage, bob, Kind::Ignore(Ignore { name: "eve".into(), on: true }));
    let tell = Kind::Tell(Tell { to: "Bob".into(), text: "Psst".into() });
    for speaker in [ada, eve] {
        assert!(matches!(order(&mut stage, speaker, tell.clone()), Some(notice::Kind::Told(_))));
    }
    assert_eq!(lines(&mut stage, bob), ["Ada: Psst"]);
    order(&mut stage, bob, Kind::Vanish(true));
    stage.send(ada, tell);
    stage.run(secs(0.5));
    assert_eq!(stage.refusals(ada), ["NO_SUCH_PLAYER"]);
}

#[test]
fn a_character_and_its_guilds_agree_however_its_orders_cross() {
    use guild_order::Kind::{Join, Leave};
    for orders in [[Join("Beta".into()), Join("Alpha".into())], [Join("Alpha".into()), Leave(true)]]
    {
        let mut stage = stage();
        let ada = stage.join("Ada");
        order(&mut stage, ada, Kind::Guild(GuildOrder { kind: Some(Join("Alpha".into())) }));
        for kind in orders {
            stage.send(ada, Kind::Guild(GuildOrder { kind: Some(kind) }));
        }
        stage.run(secs(2.0));
        let own = stage.saved()[&stage.record(ada)].saved.guild.clone();
        let listing: String =
            stage.saved_keyed_records().into_keys().map(|key| key.replace("guild:", "")).collect();
        assert_eq!(own, listing);
    }
}

#[test]
fn one_who_leaves_a_guild_whose_inbox_is_full_is_struck_off_all_the_same() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    let guild = |kind| Kind::Guild(GuildOrder { kind: Some(kind) });
    order(&mut stage, ada, guild(guild_order::Kind::Join("Alpha".into())));
    let (entity, to) = (stage.entity(ada), Address::Key("guild:alpha".into()));
    for _ in 0..10_000 {
        stage.ground(|zone| zone.send(entity, &to, |_| Ok(Vec::new()))).unwrap();
    }
    stage.send(ada, guild(guild_order::Kind::Leave(true)));
    stage.run(secs(20.0));
    assert_eq!(stage.saved_keyed_records().len(), 0);
}
