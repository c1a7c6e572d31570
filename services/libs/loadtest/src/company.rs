//! A few bots that keep a development server from being empty.

use std::{sync::Arc, time::Duration};

use throng_client::Login;

use crate::{
    Scenario,
    bots::Bots,
    driver::{Run, play},
};

const LOG_OUT_WITHIN: Duration = Duration::from_secs(2);

pub struct Company {
    run: Arc<Run>,
    bots: Bots,
}

impl Company {
    /// They play as guests. The same characters come back each time.
    pub fn start(url: &str, build: &str, scenario: &dyn Scenario, count: usize) -> Self {
        let run = Arc::new(Run::new(scenario.zones().first().unwrap_or(&""), count, 0, 8));
        let mut bots = Bots::default();
        // A scenario need not expect to be asked for none.
        let wanted = if count == 0 { Vec::new() } else { scenario.bots(count) };
        for (index, bot) in wanted.into_iter().enumerate() {
            let login = Login::new(url, &format!("guest:bot-{index}")).build(build);
            bots.spawn(index, play(run.clone(), index, bot, login, format!("Bot {}", index + 1)));
        }
        Self { run, bots }
    }

    pub async fn log_out(self) {
        self.run.stop.cancel();
        tokio::time::timeout(LOG_OUT_WITHIN, self.bots.finish()).await.ok();
    }
}
