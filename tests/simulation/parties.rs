//! Parties and chat.

use throng::{
    client::{Event, Party},
    testing::PlayerId,
};
use throng_sample_game::messages::{
    PartyOrder, Port, Say, action, notice, party_order::Kind, say::Channel,
};

use crate::stage::{GROUND, Play, Stage, at, comings, notice_in, secs, stage};

fn order(stage: &mut Stage, player: PlayerId, kind: Kind) {
    stage.send(player, action::Kind::Party(PartyOrder { kind: Some(kind) }));
    stage.run(secs(0.7));
}

fn invitation(stage: &mut Stage, player: PlayerId) -> u64 {
    stage
        .events(player)
        .into_iter()
        .find_map(|event| if let Event::Invited { party, .. } = event { Some(party) } else { None })
        .unwrap()
}

/// The first founds a party, and the others join it.
pub(crate) fn party<const N: usize>(stage: &mut Stage, names: [&str; N]) -> [PlayerId; N] {
    let players = names.map(|name| stage.join(name));
    for (player, name) in players.into_iter().zip(names).skip(1) {
        order(stage, players[0], Kind::Invite(name.into()));
        let party = invitation(stage, player);
        order(stage, player, Kind::Accept(party));
    }
    players
}

/// The last roster that the player was sent.
fn roster(stage: &mut Stage, player: PlayerId) -> Option<Party> {
    stage
        .events(player)
        .into_iter()
        .filter_map(|event| if let Event::Party(party) = event { Some(party) } else { None })
        .next_back()
        .unwrap()
}

/// As "name@zone health", with a star for the leader.
fn summary(party: &Party) -> Vec<String> {
    let star = |character| if character == party.leader { "*" } else { "" };
    party
        .members
        .iter()
        .map(|m| {
            format!(
                "{}{}@{} {}",
                star(m.character),
                m.name,
                m.zone.as_deref().unwrap_or("-"),
                m.health_percent
            )
        })
        .collect()
}

fn heard(stage: &mut Stage, player: PlayerId) -> Vec<String> {
    stage
        .events(player)
        .into_iter()
        .filter_map(|event| if let Event::Chat { text, .. } = event { Some(text) } else { None })
        .collect()
}

#[test]
fn when_the_leader_zones_or_dies_and_a_third_leaves_the_rest_stay_grouped_with_one_roster() {
    for (dies, leader) in [(false, "*Ada@marsh 100"), (true, "*Ada@proving-ground 0")] {
        let mut stage = stage();
        let [ada, bob, cy] = party(&mut stage, ["Ada", "Bob", "Cy"]);
        if dies {
            stage.kill(ada);
        } else {
            stage.send(ada, action::Kind::Port(Port { zone: "marsh".into() }));
        }
        order(&mut stage, cy, Kind::Leave(true));
        stage.run(secs(2.0));
        let seen = roster(&mut stage, ada).unwrap();
        assert_eq!(summary(&seen), [leader, "Bob@proving-ground 100"]);
        assert_eq!((roster(&mut stage, bob), roster(&mut stage, cy)), (Some(seen), None));
    }
}

#[test]
fn a_party_outlives_a_relog_and_a_crash() {
    let mut stage = stage();
    let [ada, bob] = party(&mut stage, ["Ada", "Bob"]);
    stage.log_out(ada);
    stage.run(secs(1.0));
    assert_eq!(
        summary(&roster(&mut stage, bob).unwrap()),
        ["*Ada@- 100", "Bob@proving-ground 100"]
    );
    stage.crash(GROUND);
    let ada = stage.join("Ada");
    stage.run(secs(1.0));
    for player in [ada, bob] {
        assert_eq!(
            summary(&roster(&mut stage, player).unwrap()),
            ["*Ada@proving-ground 100", "Bob@proving-ground 100"]
        );
    }
}

#[test]
fn only_the_leader_kicks_and_promotes_the_lead_passes_on_and_a_party_of_one_ends() {
    let mut stage = stage();
    let [ada, bob, cy, di] = party(&mut stage, ["Ada", "Bob", "Cy", "Di"]);
    let (cy_id, di_id) = (stage.record(cy).0, stage.record(di).0);
    order(&mut stage, bob, Kind::Kick(di_id));
    assert_eq!(stage.refusals(bob), ["NOT_LEADER"]);
    order(&mut stage, ada, Kind::Promote(cy_id));
    order(&mut stage, cy, Kind::Kick(di_id));
    assert_eq!(roster(&mut stage, di), None);
    order(&mut stage, cy, Kind::Leave(true));
    assert_eq!(roster(&mut stage, bob).unwrap().leader, stage.record(ada).0);
    order(&mut stage, ada, Kind::Leave(true));
    assert_eq!(roster(&mut stage, bob), None);
}

#[test]
fn wrong_requests_are_refused_by_name() {
    let mut stage = stage();
    let ([ada, _bob], cy) = (party(&mut stage, ["Ada", "Bob"]), stage.join("Cy"));
    order(&mut stage, ada, Kind::Invite("Cy".into()));
    let expired = invitation(&mut stage, cy);
    stage.run(secs(61.0));
    for (kind, name) in [
        (Kind::Accept(expired), "NO_INVITATION"),
        (Kind::Accept(u64::MAX), "NO_INVITATION"),
        (Kind::Invite("Bob".into()), "ALREADY_IN_PARTY"),
        (Kind::Invite("Nobody".into()), "NO_SUCH_PLAYER"),
        (Kind::Invite("Cy".into()), "NO_SUCH_PLAYER"),
        (Kind::Invite("a\0b".into()), "NO_SUCH_PLAYER"),
        (Kind::Leave(true), "NOT_IN_PARTY"),
    ] {
        order(&mut stage, cy, kind);
        assert_eq!(stage.refusals(cy), [name]);
    }
}

#[test]
fn a_raid_has_forty_and_no_more() {
    let mut stage = stage();
    let names: [String; 40] = std::array::from_fn(|number| format!("Raider {number}"));
    let raid = party(&mut stage, names.each_ref().map(String::as_str));
    assert_eq!(roster(&mut stage, raid[39]).unwrap().members.len(), 40);
    stage.join("Late");
    order(&mut stage, raid[0], Kind::Invite("Late".into()));
    assert_eq!(stage.refusals(raid[0]), ["PARTY_FULL"]);
}

#[test]
fn members_see_one_another_at_any_distance_until_they_part() {
    let mut stage = stage();
    let [ada, bob] = party(&mut stage, ["Ada", "Bob"]);
    stage.events(ada);
    stage.put(bob, at(900.0, 0.0));
    stage.run(secs(2.0));
    assert_eq!(stage.scene(ada).position(stage.entity(bob).0), Some(at(900.0, 0.0)));
    order(&mut stage, bob, Kind::Leave(true));
    assert_eq!(comings(&stage.events(ada), stage.entity(bob)), "-");
}

#[test]
fn each_channel_reaches_those_that_it_should() {
    let mut stage = stage();
    let ([ada, abroad], near, far) =
        (party(&mut stage, ["Ada", "Bob"]), stage.join("Cy"), stage.join("Di"));
    stage.send(abroad, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.put(far, at(51.0, 0.0));
    stage.run(secs(2.0));
    for (channel, text) in
        [(Channel::Local, "local"), (Channel::Zone, "zone"), (Channel::Party, "party")]
    {
        stage.send(ada, action::Kind::Say(Say { channel: channel.into(), text: text.into() }));
    }
    stage.run(secs(1.0));
    let expected = [&["local", "zone", "party"][..], &["party"], &["local", "zone"], &["zone"]];
    assert_eq!([ada, abroad, near, far].map(|player| heard(&mut stage, player)), expected);
}

#[test]
fn bad_lines_and_too_many_are_refused() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    for text in
        [" ".into(), "a\nb".into(), "é".repeat(257)].into_iter().chain(vec!["é".repeat(256); 11])
    {
        stage.send(ada, action::Kind::Say(Say { channel: 0, text }));
    }
    stage.run(secs(0.2));
    assert_eq!(stage.refusals(ada), ["BAD_CHAT", "BAD_CHAT", "BAD_CHAT", "TOO_TALKATIVE"]);
}

#[test]
fn a_member_who_is_kicked_while_away_is_told_on_return_that_it_has_no_party() {
    let mut stage = stage();
    let [ada, bob, _cy] = party(&mut stage, ["Ada", "Bob", "Cy"]);
    let bob_id = stage.record(bob).0;
    stage.log_out(bob);
    order(&mut stage, ada, Kind::Kick(bob_id));
    let bob = stage.join("Bob");
    stage.run(secs(1.0));
    assert_eq!(roster(&mut stage, bob), None);
}

#[test]
fn lost_pushes_of_an_invitation_and_a_roster_are_mended_within_a_second_and_twenty() {
    let mut stage = stage();
    let ([ada, bob], cy) = (party(&mut stage, ["Ada", "Bob"]), stage.join("Cy"));
    stage.send(bob, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.send(cy, action::Kind::Port(Port { zone: "lair".into() }));
    stage.run(secs(2.0));
    stage.events(bob);
    let lose_pushes_of = |stage: &mut Stage, kind| {
        stage.network().loss = 1.0;
        stage.send(ada, action::Kind::Party(PartyOrder { kind: Some(kind) }));
        stage.run(secs(0.15));
        stage.network().loss = 0.0;
    };
    lose_pushes_of(&mut stage, Kind::Invite("Cy".into()));
    stage.run(secs(1.2));
    invitation(&mut stage, cy);

    let bob_id = stage.record(bob).0;
    lose_pushes_of(&mut stage, Kind::Promote(bob_id));
    stage.run(secs(1.0));
    assert!(!stage.events(bob).iter().any(|event| matches!(event, Event::Party(_))));
    stage.run(secs(19.0));
    assert_eq!(roster(&mut stage, bob).unwrap().leader, bob_id);
}

#[test]
fn a_line_reaches_another_zone_within_two_ticks_of_the_speaker_s() {
    let mut stage = stage();
    let [ada, bob] = party(&mut stage, ["Ada", "Bob"]);
    stage.send(bob, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.run(secs(2.0));
    stage.send(ada, action::Kind::Say(Say { channel: Channel::Party.into(), text: "now".into() }));
    stage.run(secs(0.1));
    assert_eq!(heard(&mut stage, bob), ["now"]);
}

#[test]
fn rules_read_the_whole_party_and_the_lead_passes_on_after_two_minutes_away() {
    let mut stage = stage();
    let [ada, bob, cy] = party(&mut stage, ["Ada", "Bob", "Cy"]);
    stage.send(cy, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.log_out(ada);
    let entity = stage.entity(bob);
    for (seconds, leader) in [(115.0, ada), (20.0, bob)] {
        stage.run(secs(seconds));
        let party = stage.ground(|zone| zone.party_of(entity)).unwrap();
        let zones: Vec<_> = party.members.iter().map(|member| member.zone.as_deref()).collect();
        assert_eq!(
            (party.leader, zones),
            (stage.record(leader), vec![None, Some(GROUND), Some("marsh")])
        );
    }
}

#[test]
fn inviting_someone_who_is_hidden_is_like_inviting_someone_who_is_offline() {
    let answer = |is_online: bool, ports: bool| {
        let mut stage = stage();
        let [master, player] = ["Ada", "Plain Bob"].map(|name| stage.join(name));
        if is_online {
            stage.send(master, action::Kind::Vanish(true))
        } else {
            stage.log_out(master)
        }
        if ports {
            stage.send(master, action::Kind::Port(Port { zone: "marsh".into() }));
        }
        stage.run(secs(2.0));
        stage.events(player);
        order(&mut stage, player, Kind::Invite("Ada".into()));
        stage.events(player)
    };
    let offline = answer(false, false);
    assert!(
        matches!(&offline[..], [Event::Refused(error), Event::Message(_)] if error.name == "NO_SUCH_PLAYER")
    );
    assert_eq!([answer(true, false), answer(true, true)], [offline.clone(), offline]);
}

#[test]
fn a_game_master_who_vanishes_is_in_no_roster() {
    let mut stage = stage();
    let [player, master] = party(&mut stage, ["Plain Bob", "Ada"]);
    stage.send(master, action::Kind::Vanish(true));
    stage.run(secs(1.0));
    assert_eq!(roster(&mut stage, player), None);
}

#[test]
fn a_logout_does_not_refill_the_allowance_of_lines() {
    let mut stage = stage();
    let mut refused = 0;
    for _ in 0..2 {
        let ada = stage.join("Ada");
        (0..10).for_each(|_| {
            stage.send(ada, action::Kind::Say(Say { channel: 0, text: "buy gold".into() }))
        });
        stage.log_out(ada);
        stage.run(secs(0.3));
        refused += stage.refusals(ada).iter().filter(|name| *name == "TOO_TALKATIVE").count();
    }
    assert!(refused >= 7, "{refused}");
}

#[test]
fn an_invitation_is_reported_as_answered_only_after_any_refusal() {
    let mut stage = stage();
    let [ada, _] = ["Ada", "Bob"].map(|name| stage.join(name));
    stage.set_database_delay(secs(0.3));
    for (name, expected) in [("Nobody", "NO_SUCH_PLAYER, Nobody"), ("Bob", "Bob")] {
        order(&mut stage, ada, Kind::Invite(name.to_owned()));
        stage.run(secs(2.0));
        let heard = |event: &Event| match (event, notice_in(event)) {
            (Event::Refused(error), _) => Some(error.name.clone()),
            (_, Some(notice::Kind::InvitationAnswered(name))) => Some(name),
            _ => None,
        };
        assert_eq!(Vec::from_iter(stage.events(ada).iter().filter_map(heard)).join(", "), expected);
    }
}
