//! A few bots that keep a development server from being empty.

use std::{sync::Arc, time::Duration};

use throng_client::Login;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    Scenario,
    driver::{Run, play},
};

/// Plays as guests until `stop`, and then logs out. The same characters come back each time.
pub async fn keep_company(
    url: String,
    build: String,
    scenario: Box<dyn Scenario>,
    bots: usize,
    stop: CancellationToken,
) {
    let run = Arc::new(Run::new(scenario.zones().first().unwrap_or(&""), bots, 0, 8));
    let mut playing = JoinSet::new();
    for (index, bot) in scenario.bots(bots).into_iter().enumerate() {
        let login = Login::new(&url, &format!("guest:bot-{index}")).build(&build);
        playing.spawn(play(run.clone(), index, bot, login, format!("Bot {}", index + 1)));
    }
    stop.cancelled().await;
    run.stop.cancel();
    tokio::time::timeout(Duration::from_secs(2), playing.join_all()).await.ok();
}
