//! Area attacks, death and revival.

use throng::{Class, Vec3};
use throng_sample_game::messages::{EntityKind, Revive, Stage as Setting, action};

use crate::stage::{GROUND, Play, at, secs, stage};

#[test]
fn after_a_death_and_a_revival_viewers_see_one_living_player_and_one_corpse() {
    for at_entrance in [false, true] {
        let mut stage = stage();
        let [victim, witness, far] = ["Ada", "Bob", "Cy"].map(|name| stage.join(name));
        [victim, witness].into_iter().for_each(|player| stage.put(player, at(500.0, 0.0)));
        stage.kill(victim);
        stage.send(victim, action::Kind::Revive(Revive { at_entrance }));
        stage.run(secs(1.0));
        let sees = |viewer| {
            let corpses = stage
                .scene(viewer)
                .entities()
                .filter(|(_, entity)| entity.kind() == EntityKind::Corpse as u32)
                .count();
            let players = stage.scene(viewer).entities().len() - corpses;
            (
                players - 1,
                corpses,
                stage.scene(viewer).motion(stage.entity(victim).0).map(|motion| motion.pose),
            )
        };
        let expected = if at_entrance {
            [(0, 1, None), (1, 0, Some(0))]
        } else {
            [(1, 1, Some(0)), (0, 0, None)]
        };
        assert_eq!([sees(witness), sees(far)], expected);
    }
}

#[test]
fn an_area_attack_looks_at_the_same_bodies_with_and_without_five_thousand_distant_npcs() {
    let looked_at = [0, 5000].map(|drifters| {
        let mut stage = stage();
        let crowd = stage.crowd(80);
        stage.send(crowd[0], action::Kind::Stage(Setting { drifters, ..Default::default() }));
        stage.run(secs(0.2));
        let space = stage.world(GROUND).space();
        assert_eq!(space.entity_count(), 80 + drifters as usize);
        assert!(space.candidates_within(Vec3::ZERO, 25.0, Class::Creature) < 50);
        space.candidates_within(Vec3::ZERO, 25.0, Class::Player)
    });
    assert_eq!(looked_at, [80, 80]);
}
