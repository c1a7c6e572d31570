//! A harness's accounts and their characters, under the game's rules for the lobby.

use throng_client::{Character, NewCharacter};
use throng_proto::{
    RECORD_IDS, capability,
    v1::{CharactersReply, Credentials, Join},
};
use throng_world::{Account, Game, Outcome, RecordId, Refusal, engine::LobbyRules};

use super::{Harness, PlayerId, player::TestPlayer, storage::IN_MEMORY};

impl<G: Game> Harness<G> {
    /// As the lobby lists them, with their summaries.
    pub fn characters(&mut self, account: &Account) -> Vec<Character> {
        let mut listed = self.list(account);
        self.warnings.extend(self.game.add_summaries(&mut listed).iter().map(Refusal::to_string));
        listed.characters.into_iter().map(Character::from_wire).collect()
    }

    /// As the lobby does, if [`Game::may_create`] allows it.
    pub fn create_character(
        &mut self,
        account: &Account,
        character: NewCharacter,
    ) -> Outcome<RecordId> {
        let create = character.into_wire();
        self.game.check_creation(account, &create, &self.list(account))?;
        let id = self.rng.u64(RECORD_IDS);
        let created = self
            .storage
            .block_on(async |store| store.create_character(account.id(), &create, id).await);
        created.expect(IN_MEMORY).map(|()| RecordId(id)).map_err(Refusal::from_wire)
    }

    /// As the lobby does, if [`Game::may_delete`] allows it.
    pub fn delete_character(&mut self, account: &Account, character: RecordId) -> Outcome {
        self.game.check_deletion(account, character.0, &self.list(account))?;
        let deleted = self
            .storage
            .block_on(async |store| store.delete_character(account.id(), character.0).await);
        deleted.expect(IN_MEMORY).map_err(Refusal::from_wire)
    }

    /// Logs a character in, and runs until it has arrived, waits in a queue or has been turned away.
    pub fn join_as(&mut self, account: &Account, character: RecordId) -> PlayerId {
        let player = self.connect_as(account, character);
        self.run_until_settled(player);
        player
    }

    /// Like [`Harness::join_as`], but without running.
    pub fn connect_as(&mut self, account: &Account, character: RecordId) -> PlayerId {
        self.connect_with(account, character, &capability::OF_CLIENTS)
    }

    /// The player's token is renewed, and has this role and these claims from now on.
    pub fn renew_token(&mut self, player: PlayerId, account: &Account) {
        let player = &mut self.players[player.0];
        assert_eq!(player.account, account.id(), "a renewed token is for the same account");
        player.renew(Credentials {
            game_master: account.is_game_master(),
            claims: account.claims().to_owned(),
        });
    }

    /// As the setting `one_character_per_account` does. Call it before any zone has started.
    pub fn set_one_character_per_account(&mut self, is_on: bool) {
        assert!(self.zones.is_empty(), "a zone has started already");
        self.one_character_per_account = is_on;
    }

    /// The first character of the account with the same name, which is made if there is none.
    pub(super) fn only_character(&mut self, account: &Account) -> RecordId {
        match self.list(account).characters.first() {
            Some(character) => RecordId(character.id),
            None => self
                .create_character(account, NewCharacter::named(account.id()))
                .unwrap_or_else(|refusal| panic!("{refusal}")),
        }
    }

    pub(super) fn connect_with(
        &mut self,
        account: &Account,
        character: RecordId,
        capabilities: &[&str],
    ) -> PlayerId {
        let join = Join {
            character: character.0,
            account: account.id().to_owned(),
            game_master: account.is_game_master(),
            claims: account.claims().to_owned(),
            capabilities: capabilities.iter().map(|name| (*name).to_owned()).collect(),
            login_unix_ms: self.unix_ms(),
            ..Join::default()
        };
        let gateway = self.players.len() % self.control.gateways.len();
        self.players.push(TestPlayer::new(join, gateway, self.world.constants, self.now_ms()));
        PlayerId(self.players.len() - 1)
    }

    fn list(&self, account: &Account) -> CharactersReply {
        self.storage
            .block_on(async |store| store.list_account(account.id(), true).await)
            .expect(IN_MEMORY)
    }
}
