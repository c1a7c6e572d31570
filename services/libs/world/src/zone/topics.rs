//! Topics: cheap messages to all who are subscribed to a name, in any zone. They may be lost.

use throng_proto::v1::{self, Publication};

use super::{Zone, talk::check_line};
use crate::{EntityId, Game, Outcome, ids::ViewerId, topics::checked_message};

/// # Topics
///
/// A topic is a name of 1 to 200 bytes, which needs no declaring. A message reaches its listeners in every zone,
/// and touches no table. Whoever is between zones or connections misses it, so never move value by one.
/// A player has 32 subscriptions at most, and a zone's rules 1,024.
///
/// ```
/// # use throng_world::*;
/// # #[derive(Clone)] struct MyGame;
/// # impl Game for MyGame {
/// # type Data = u32;
/// # fn world(&self) -> &str { "" }
/// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
/// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
/// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
/// fn arrived(&mut self, zone: &mut Zone<Self>, entity: EntityId) -> Outcome {
///     if zone.class(entity) == Some(Class::Player) {
///         let guild = *zone.data(entity)?;
///         zone.subscribe(entity, &format!("guild:{guild}"))?;
///     }
///     Ok(())
/// }
///
/// fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, line: &[u8]) -> Outcome {
///     let guild = *zone.data(player)?;
///     zone.say(player, &format!("guild:{guild}"), &String::from_utf8_lossy(line))
/// }
/// # }
/// ```
impl<G: Game> Zone<G> {
    /// From now on the player's client gets what is published on the topic, unless [`Game::hears`] says
    /// otherwise. It ends when the player leaves the zone, so subscribe in [`Game::arrived`].
    pub fn subscribe(&mut self, player: EntityId, topic: &str) -> Outcome {
        self.player_mut(player)?;
        self.topics.subscribe(Some(player), topic)
    }

    pub fn unsubscribe(&mut self, player: EntityId, topic: &str) {
        self.topics.unsubscribe(Some(player), topic);
    }

    /// From now on [`Game::published`] gets what is published on the topic. Subscribe in [`Game::started`].
    pub fn subscribe_zone(&mut self, topic: &str) -> Outcome {
        self.topics.subscribe(None, topic)
    }

    pub fn unsubscribe_zone(&mut self, topic: &str) {
        self.topics.unsubscribe(None, topic);
    }

    /// Says a line on a topic, with the checks and the rates of [`Zone::chat`]. The speaker need not be
    /// subscribed, and hears it only if it is.
    pub fn say(&mut self, speaker: EntityId, topic: &str, text: &str) -> Outcome {
        let text = text.trim();
        check_line(text)?;
        let message =
            v1::TopicMessage { text: text.to_owned(), ..checked_message(topic, Vec::new())? };
        self.publish_message(Some(speaker), message)
    }

    /// Publishes the game's own bytes, 1 KiB at most, for a player or for the rules. It counts as a line of
    /// chat against that player's rate and the zone's.
    pub fn publish(&mut self, speaker: Option<EntityId>, topic: &str, data: Vec<u8>) -> Outcome {
        self.publish_message(speaker, checked_message(topic, data)?)
    }

    pub(crate) fn viewer_of_topics(&self, player: EntityId) -> Option<ViewerId> {
        self.players.get(&player).filter(|player| player.takes_topics)?.viewer
    }

    fn publish_message(
        &mut self,
        speaker: Option<EntityId>,
        mut message: v1::TopicMessage,
    ) -> Outcome {
        let mut record = None;
        if let Some(speaker) = speaker {
            let player = self.player_mut(speaker)?;
            message.from.clone_from(&player.name);
            record = Some(player.record);
        }
        self.social.allow_line(record, self.space.tick())?;
        let publication =
            Publication { message: Some(message), speaker: record.map_or(0, |record| record.0) };
        // While no other zone can be reached, this one's listeners still hear it.
        if let Ok(news) = self.relay.to("") {
            news.publications.push(publication.clone());
        }
        self.topics.add(publication);
        Ok(())
    }
}
