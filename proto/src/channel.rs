//! Chat channels, as games and clients name them.

use crate::v1::chat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// Those within 50 m who can see the speaker.
    Local,
    /// The speaker's party, in any zone.
    Party,
    Zone,
}

impl From<chat::Channel> for Channel {
    fn from(channel: chat::Channel) -> Self {
        match channel {
            chat::Channel::Local => Self::Local,
            chat::Channel::Party => Self::Party,
            chat::Channel::Zone => Self::Zone,
        }
    }
}

impl From<Channel> for chat::Channel {
    fn from(channel: Channel) -> Self {
        match channel {
            Channel::Local => Self::Local,
            Channel::Party => Self::Party,
            Channel::Zone => Self::Zone,
        }
    }
}
