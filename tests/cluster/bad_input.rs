//! Bad input on the player port gets a named error, and harms nobody else.

use bytes::Bytes;
use prost::Message;
use throng::{
    Code,
    client::{Event, Lobby, Login},
};
use throng_loadtest::engine::Inspector;
use throng_platform::{secret::Secret, tokens::Identity};
use throng_proto::{
    MAX_CLIENT_MESSAGE_BYTES, PROTOCOL, raw,
    v1::{self, ClientMessage, Frame, Hello, Refusal, item::Kind, play_client::PlayClient},
};
use throng_tests::deployment::{Deployment, Layout};
use tokio::sync::mpsc;
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::transport::{Channel, Endpoint};

use crate::support::{EMBEDDED, give, join};

async fn channel(url: String) -> Channel {
    Endpoint::from_shared(url).unwrap().connect().await.unwrap()
}

fn hello(token: &str) -> ClientMessage {
    ClientMessage {
        hello: Some(Hello { protocol: PROTOCOL, token: token.into(), ..Default::default() }),
        ..Default::default()
    }
}

fn encoded(messages: impl IntoIterator<Item = ClientMessage>) -> Vec<Bytes> {
    messages.into_iter().map(|message| message.encode_to_vec().into()).collect()
}

/// Sends the messages, keeps the stream open, and returns the goodbye.
async fn goodbye_for(deployment: &Deployment, messages: Vec<Bytes>) -> Refusal {
    goodbye_for_stream(deployment, tokio_stream::iter(messages)).await
}

pub(crate) async fn goodbye_for_stream(
    deployment: &Deployment,
    messages: impl tokio_stream::Stream<Item = Bytes> + Send + 'static,
) -> Refusal {
    let messages = messages.chain(tokio_stream::pending());
    let mut frames = raw::PlayClient::new(channel(deployment.url()).await)
        .connect(messages)
        .await
        .unwrap()
        .into_inner();
    loop {
        for item in
            Frame::decode(frames.message().await.unwrap().expect("a goodbye comes before the end"))
                .unwrap()
                .items
        {
            if let Some(Kind::Goodbye(goodbye)) = item.kind {
                return goodbye;
            }
        }
    }
}

#[tokio::test]
async fn each_bad_connection_is_ended_by_name_and_the_other_players_go_on() {
    let deployment = EMBEDDED.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    let (mallory, identity) =
        (deployment.token("Mallory", false), Identity { account: "Ada".into(), game_master: true });
    let enter =
        |character| ClientMessage { enter: Some(v1::Enter { character }), ..Default::default() };
    let ack = ClientMessage { ack: Some(v1::Ack { tick: 1 }), ..Default::default() };
    let old_protocol = ClientMessage {
        hello: Some(Hello { protocol: 0, ..Default::default() }),
        ..Default::default()
    };
    let cases = [
        (vec![Bytes::from_static(&[0xff; 40])], Code::MALFORMED_MESSAGE),
        (vec![vec![0; MAX_CLIENT_MESSAGE_BYTES + 1].into()], Code::MESSAGE_TOO_LARGE),
        (
            encoded([hello(&mallory)].into_iter().chain(vec![ack.clone(); 2000])),
            Code::TOO_MANY_MESSAGES,
        ),
        (encoded([ack]), Code::UNEXPECTED_MESSAGE),
        (encoded([hello(&mallory), hello(&mallory)]), Code::UNEXPECTED_MESSAGE),
        (encoded([old_protocol]), Code::PROTOCOL_MISMATCH),
        (encoded([hello("nonsense")]), Code::BAD_TOKEN),
        (encoded([hello("gm:Ada")]), Code::BAD_TOKEN),
        (
            encoded([hello(&identity.sign_until(&Secret::random(), u32::MAX.into()))]),
            Code::BAD_TOKEN,
        ),
        (
            encoded([hello(&identity.sign_until(&deployment.token_secret, 1000))]),
            Code::TOKEN_EXPIRED,
        ),
        (encoded([hello(&mallory), enter(ada.character)]), Code::NO_SUCH_CHARACTER),
        (encoded([hello(&mallory), enter(u64::MAX)]), Code::NO_SUCH_CHARACTER),
        (Vec::new(), Code::TIMED_OUT),
    ];
    for (messages, code) in cases {
        let goodbye = goodbye_for(&deployment, messages).await;
        assert_eq!(
            (Code(goodbye.code), Some(goodbye.name.as_str())),
            (code, code.name()),
            "{goodbye}"
        );
        assert!(goodbye.trace_id.len() == 32 && goodbye.trace_id != "0".repeat(32), "{goodbye:?}");
        [&mut ada, &mut bob].into_iter().for_each(crate::support::Player::poll);
    }
    give(&mut ada, &mut bob, 1).await;
}

/// It also shows that stock generated code reads the frames that the gateway has spliced.
#[tokio::test]
async fn a_nan_move_and_a_garbage_action_are_refused_by_name_and_the_connection_goes_on() {
    let deployment = EMBEDDED.deploy().await;
    let character = join(&deployment, "Ada").await.character;
    let (sender, messages) = mpsc::channel(8);
    let mut frames = PlayClient::new(channel(deployment.url()).await)
        .connect(ReceiverStream::new(messages))
        .await
        .unwrap()
        .into_inner();
    sender
        .send(ClientMessage {
            enter: Some(v1::Enter { character }),
            ..hello(&deployment.token("Ada", false))
        })
        .await
        .unwrap();
    let (mut refusals, mut sent) = (Vec::new(), false);
    while !refusals.contains(&"LOGGED_OUT".to_owned()) {
        for kind in
            frames.message().await.unwrap().unwrap().items.into_iter().filter_map(|item| item.kind)
        {
            match kind {
                Kind::Placement(placement) if !std::mem::replace(&mut sent, true) => {
                    let wild = v1::Move {
                        placement: placement.counter,
                        heading: f32::NAN,
                        ..Default::default()
                    };
                    let garbage = v1::Action { data: Bytes::from_static(&[0xff; 9]) };
                    sender
                        .send(ClientMessage {
                            r#move: Some(wild),
                            action: Some(garbage),
                            logout: Some(v1::Logout::default()),
                            ..Default::default()
                        })
                        .await
                        .unwrap();
                }
                Kind::Refusal(refusal) | Kind::Goodbye(refusal) => {
                    assert!(
                        refusal.trace_id.len() == 32 && refusal.trace_id != "0".repeat(32),
                        "{refusal:?}"
                    );
                    refusals.push(refusal.name);
                }
                _ => {}
            }
        }
    }
    assert_eq!(refusals, ["MOVE_NOT_FINITE", "UNKNOWN_ACTION", "LOGGED_OUT"]);
}

#[tokio::test]
async fn a_connection_past_the_limit_is_refused() {
    let deployment = Layout { settings: &[("MAX_CONNECTIONS", "1")], ..EMBEDDED }.deploy().await;
    let _first = Lobby::connect(deployment.login("Ada")).await.unwrap();
    assert_eq!(
        Lobby::connect(deployment.login("Bob")).await.err().unwrap().code,
        Code::SERVER_FULL
    );
}

#[tokio::test]
async fn a_plain_player_can_neither_inspect_the_cluster_nor_call_inside_it() {
    let deployment = EMBEDDED.deploy().await;
    let token = deployment.token("Ada", false);
    let login = Login::new(&deployment.url(), &token);
    let inspector = Inspector::new(&login, &token).unwrap();
    assert_eq!(inspector.saved().await.unwrap_err().code(), tonic::Code::PermissionDenied);
    assert_eq!(
        inspector.watch("marsh", 1).await.unwrap_err().code(),
        tonic::Code::PermissionDenied
    );

    let persistence = channel(format!("http://{}", deployment.writers[0].addresses.listen)).await;
    let export = v1::persistence_client::PersistenceClient::new(persistence)
        .export(v1::ExportRequest::default())
        .await;
    assert_eq!(export.unwrap_err().code(), tonic::Code::Unauthenticated);
    let zone = channel(format!("http://{}", deployment.zones[0].addresses.listen)).await;
    let truth =
        v1::zone_client::ZoneClient::new(zone).watch_truth(v1::TruthRequest::default()).await;
    assert_eq!(truth.unwrap_err().code(), tonic::Code::Unauthenticated);

    let mut ada = crate::support::Player::enter(login, "Ada").await;
    ada.placed().await;
    ada.send(throng_sample_game::messages::action::Kind::Stage(Default::default()));
    ada.next("the refusal", |event| {
        matches!(event, Event::Refused(error) if error.code == Code::NOT_ALLOWED).then_some(())
    })
    .await;
}
