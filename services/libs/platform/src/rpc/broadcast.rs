//! How one replica reaches all others. Each gateway and zone replica listens to one persistence
//! replica over a stream that it opens itself, so nobody needs another's address, nor the database.
//! A broadcast goes to every persistence replica, which passes it to those that listen to it.

use std::{collections::HashMap, time::Duration};

use futures_util::{StreamExt, future::join_all};
use throng_proto::{
    UPGRADED_METADATA,
    v1::{Answer, Answers, Question, question::Kind},
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{Persistence, peer::Standing};

/// Longer than a persistence replica waits for those that listen to it.
const BROADCAST_TIMEOUT: Duration = Duration::from_secs(5);
const REOPEN_AFTER: Duration = Duration::from_millis(200);
/// Further questions wait.
const QUESTIONS_AT_ONCE: usize = 16;

impl Persistence {
    /// One answer from each replica of every service, as far as they answer in time.
    pub async fn broadcast(&self, kind: Kind) -> Answers {
        self.broadcast_with_deadlines(kind, HashMap::new()).await
    }

    /// The same for an order that replicas are to carry out by these uptimes of theirs, or not at all.
    pub async fn broadcast_with_deadlines(
        &self,
        kind: Kind,
        deadlines: HashMap<u64, u64>,
    ) -> Answers {
        let question = &Question { number: rand::random(), kind: Some(kind), deadlines };
        let any_answers = self.any(Standing::answers);
        let asked = self.peers().into_iter().map(|peer| async move {
            if any_answers && peer.standing() == Standing::Down {
                return None;
            }
            let (mut client, _) = peer.client();
            tokio::time::timeout(BROADCAST_TIMEOUT, client.survey(question.clone()))
                .await
                .ok()?
                .ok()
        });
        let mut all = Answers::default();
        for reply in join_all(asked).await {
            let silent = || Answers { answers: Vec::new(), unanswered: 1 };
            let some = reply.map_or_else(silent, tonic::Response::into_inner);
            all.answers.extend(some.answers);
            all.unanswered += some.unanswered;
        }
        all.answers.sort_by(|a, b| (&a.service, a.replica).cmp(&(&b.service, b.replica)));
        all.answers.dedup_by_key(|answer| answer.replica);
        all
    }

    /// Answers broadcasts until it is dropped.
    pub async fn answer_questions<F: Future<Output = Answer>>(
        self,
        respond: impl Fn(Question) -> F,
    ) {
        loop {
            if let Some(peer) = self.in_turn().first() {
                let (mut client, given_up) = peer.client();
                let (answers, outgoing) = mpsc::channel(QUESTIONS_AT_ONCE);
                let answering = async {
                    let mut request = tonic::Request::new(ReceiverStream::new(outgoing));
                    request.metadata_mut().insert(UPGRADED_METADATA, 1.into());
                    let questions = client.attend(request).await.ok()?;
                    let answer = async |question: Result<Question, _>| {
                        if let Ok(question) = question {
                            answers.send(respond(question).await).await.ok();
                        }
                    };
                    questions.into_inner().for_each_concurrent(QUESTIONS_AT_ONCE, answer).await;
                    Some(())
                };
                // Broadcasts no longer reach a replica that has left the list.
                tokio::select! {
                    _ = answering => {}
                    () = peer.unlisted.cancelled() => {}
                    () = given_up.cancelled() => {}
                }
            }
            tokio::time::sleep(REOPEN_AFTER).await;
        }
    }
}
