//! Mail with attachments, to characters that need not be online. Each has a mailbox under the key
//! `mail:ID`. A letter that is not collected in time goes back.

use prost::Message;
use throng_world::{
    Code, DataError, Delivery, EntityId, KeyedRecord, KeyedRules, Outcome, Parcel, RecordId,
    Refusal,
};

use super::{
    Zone, bags, parcels,
    players::{character_of, encode_notice},
    refusals,
    requests::{Step, Then},
    tells,
};
use crate::messages::{
    Cause, Goods, Letter, MailOrder, Mailbox, Post, mail_order, notice, parcel::Kind,
};

const MAX_LETTERS: usize = 20;
const MAX_TEXT_BYTES: usize = 500;
const MAX_ATTACHMENTS: usize = 4;
const KEPT_FOR_MS: u64 = 30 * 24 * 3600 * 1000;
const EXPIRY_TIMER: u64 = 0;

pub(super) fn order(zone: &mut Zone, player: EntityId, order: MailOrder) -> Outcome<Step> {
    let key = format!("mail:{}", character_of(zone, player)?);
    Ok(match order.kind.ok_or_else(refusals::unknown_action)? {
        mail_order::Kind::Look(_) => Step::Asked(zone.ask(&key, Vec::new())?, Then::Show),
        mail_order::Kind::Collect(id) => {
            Step::Sent(parcels::send(zone, player, &key, &Goods::default(), Kind::Collect(id))?)
        }
        mail_order::Kind::Post(post) => {
            let attachments = post.goods.as_ref().map_or(0, |goods| goods.items.len());
            if post.text.len() > MAX_TEXT_BYTES || attachments > MAX_ATTACHMENTS {
                let limit = format!(
                    "a letter has {MAX_TEXT_BYTES} bytes and {MAX_ATTACHMENTS} items at most"
                );
                return Err(Refusal::with_code(Code::OVER_LIMIT, limit));
            }
            Step::Asked(zone.find_character(&post.to)?, Then::Post(post))
        }
    })
}

/// Goes on once the addressee is found. Nothing has left the bag until now.
pub(super) fn post(zone: &mut Zone, player: EntityId, to: RecordId, post: Post) -> Outcome<Step> {
    let from = zone.player_name(player).unwrap_or_default().to_owned();
    let letter = Kind::Letter(Letter { from, text: post.text, ..Letter::default() });
    parcels::send(zone, player, &format!("mail:{to}"), &post.goods.unwrap_or_default(), letter)
        .map(Step::Sent)
}

pub(super) struct Mailboxes;

impl KeyedRules for Mailboxes {
    type Data = Mailbox;

    fn create(&self, _key: &str, _parcel: &Parcel) -> Option<Mailbox> {
        Some(Mailbox::default())
    }

    fn received(
        &self,
        mailbox: &mut KeyedRecord<Mailbox>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        match (parcels::open(parcel)?, parcels::sender(parcel)) {
            ((goods, Some(Kind::Letter(letter))), Some(sender))
                if mailbox.data().letters.len() < MAX_LETTERS =>
            {
                let owner = RecordId(mailbox.key().trim_start_matches("mail:").parse()?);
                mailbox.publish(
                    &tells::topic_of(owner),
                    encode_notice(notice::Kind::LetterFrom(letter.from.clone())),
                )?;
                let (id, expires_unix_ms) =
                    (mailbox.random_bits(), mailbox.unix_ms() + KEPT_FOR_MS);
                mailbox.edit().letters.push(Letter {
                    id,
                    sender,
                    goods: Some(goods),
                    expires_unix_ms,
                    ..letter
                });
            }
            ((_, Some(Kind::Collect(id))), Some(owner)) => {
                let Some(letter) =
                    mailbox.edit().letters.extract_if(.., |letter| letter.id == id).next()
                else {
                    return Ok(Delivery::Return);
                };
                parcels::deliver(
                    mailbox,
                    owner,
                    letter.goods.unwrap_or_default(),
                    Cause::Collected,
                )?;
            }
            ((goods, _), None) if bags::is_empty(&goods) => {}
            _ => return Ok(Delivery::Return),
        }
        tidy(mailbox)?;
        Ok(Delivery::Take)
    }

    fn timer(&self, mailbox: &mut KeyedRecord<Mailbox>, _tag: u64) -> Result<(), DataError> {
        let now_ms = mailbox.unix_ms();
        let expired: Vec<Letter> = mailbox
            .edit()
            .letters
            .extract_if(.., |letter| letter.expires_unix_ms <= now_ms)
            .collect();
        for letter in expired {
            parcels::deliver(
                mailbox,
                letter.sender,
                letter.goods.unwrap_or_default(),
                Cause::LetterExpired,
            )?;
        }
        Ok(tidy(mailbox)?)
    }

    fn answer(
        &self,
        _key: &str,
        mailbox: Option<&Mailbox>,
        _question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        Ok(encode_notice(notice::Kind::Mailbox(mailbox.cloned().unwrap_or_default())))
    }

    fn encode(&self, mailbox: &Mailbox) -> Vec<u8> {
        mailbox.encode_to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Mailbox, DataError> {
        Ok(Mailbox::decode(bytes)?)
    }

    fn describe(&self, mailbox: &Mailbox) -> Option<String> {
        serde_json::to_string(mailbox).ok()
    }
}

/// Sets the timer for the oldest letter, or deletes a mailbox that is empty.
fn tidy(mailbox: &mut KeyedRecord<Mailbox>) -> Outcome {
    let Some(oldest) = mailbox.data().letters.first() else {
        mailbox.delete();
        return Ok(());
    };
    mailbox.set_timer(EXPIRY_TIMER, oldest.expires_unix_ms)
}
