//! A bank for each account, under the key `bank:ACCOUNT`. It handles one parcel at a time, so two of the
//! account's characters can never withdraw the same item.

use prost::Message;
use throng_world::{
    Code, DataError, Delivery, EntityId, KeyedRecord, KeyedRules, Outcome, Parcel, Refusal,
};

use super::{
    Zone, bags, parcels,
    players::encode_notice,
    refusals,
    requests::{Step, Then},
};
use crate::messages::{Bag, BankOrder, Cause, Goods, bank_order, notice, parcel::Kind};

const MAX_ITEMS: usize = 100;

pub(super) fn order(zone: &mut Zone, player: EntityId, order: BankOrder) -> Outcome<Step> {
    let account = zone.account(player).map(|account| account.id()).filter(|id| !id.is_empty());
    let key = format!(
        "bank:{}",
        account.ok_or_else(|| Refusal::with_code(Code::UPGRADING, "the account is not known"))?
    );
    Ok(match order.kind.ok_or_else(refusals::unknown_action)? {
        bank_order::Kind::Look(_) => Step::Asked(zone.ask(&key, Vec::new())?, Then::Show),
        bank_order::Kind::Deposit(goods) => {
            Step::Sent(parcels::send(zone, player, &key, &goods, Kind::Deposit(true))?)
        }
        // More would wait for room for ever.
        bank_order::Kind::Withdraw(goods) if goods.items.len() > bags::MAX_ITEMS => {
            return Err(refusals::bag_full(bags::MAX_ITEMS));
        }
        bank_order::Kind::Withdraw(goods) => {
            Step::Sent(parcels::send(zone, player, &key, &Goods::default(), Kind::Withdraw(goods))?)
        }
    })
}

pub(super) struct Banks;

impl KeyedRules for Banks {
    type Data = Bag;

    fn create(&self, _key: &str, _parcel: &Parcel) -> Option<Bag> {
        Some(Bag::default())
    }

    fn received(
        &self,
        bank: &mut KeyedRecord<Bag>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        let (goods, kind) = parcels::open(parcel)?;
        if let (Some(Kind::Withdraw(wanted)), Some(character)) = (kind, parcels::sender(parcel)) {
            let Ok(taken) = bags::take(bank.edit(), &wanted) else { return Ok(Delivery::Return) };
            parcels::deliver(bank, character, taken, Cause::Withdrawn)?;
            bank.offer_again();
            return Ok(Delivery::Take);
        }
        // A deposit, a web shop's gift, or a withdrawal whose character has been deleted.
        Ok(match bags::put_within(bank.edit(), &goods, MAX_ITEMS) {
            Ok(()) => Delivery::Take,
            Err(_) if parcels::sender(parcel).is_some() => Delivery::Return,
            Err(_) => Delivery::Wait,
        })
    }

    fn answer(
        &self,
        _key: &str,
        bank: Option<&Bag>,
        _question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        Ok(encode_notice(notice::Kind::Bank(bank.cloned().unwrap_or_default())))
    }

    fn encode(&self, bank: &Bag) -> Vec<u8> {
        bank.encode_to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Bag, DataError> {
        Ok(Bag::decode(bytes)?)
    }

    fn describe(&self, bank: &Bag) -> Option<String> {
        serde_json::to_string(bank).ok()
    }
}
