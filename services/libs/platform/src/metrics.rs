//! The process's Prometheus metrics. Every name gets the prefix `throng_`.

use std::sync::Arc;

use parking_lot::Mutex;
pub use prometheus_client::metrics::{counter::Counter, gauge::Gauge, histogram::Histogram};
use prometheus_client::{
    metrics::{family::Family, histogram::exponential_buckets},
    registry::{Metric, Registry},
};

type Label = [(&'static str, String); 1];

/// Metrics that differ in the value of one label.
#[derive(Clone)]
pub struct Labelled<M> {
    label: &'static str,
    family: Family<Label, M>,
}

impl<M: Clone> Labelled<M> {
    pub fn with(&self, value: &str) -> M {
        self.family.get_or_create_owned(&[(self.label, value.to_owned())])
    }

    pub fn remove(&self, value: &str) {
        self.family.remove(&[(self.label, value.to_owned())]);
    }
}

#[derive(Clone)]
pub struct Metrics(Arc<Mutex<Registry>>);

impl Default for Metrics {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Registry::with_prefix("throng"))))
    }
}

impl Metrics {
    /// A counter or a gauge.
    pub fn plain<M: Metric + Clone + Default>(&self, name: &str, help: &str) -> M {
        self.register(name, help, M::default())
    }

    pub fn counters(&self, name: &str, label: &'static str, help: &str) -> Labelled<Counter> {
        Labelled { label, family: self.plain(name, help) }
    }

    pub fn gauges(&self, name: &str, label: &'static str, help: &str) -> Labelled<Gauge> {
        Labelled { label, family: self.plain(name, help) }
    }

    pub fn seconds(&self, name: &str, help: &str) -> Histogram {
        self.register(name, help, seconds())
    }

    pub fn seconds_by(&self, name: &str, label: &'static str, help: &str) -> Labelled<Histogram> {
        let family = Family::new_with_constructor(seconds as fn() -> Histogram);
        Labelled { label, family: self.register(name, help, family) }
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.0.lock())
            .expect("a String takes any text");
        text
    }

    fn register<M: Metric + Clone>(&self, name: &str, help: &str, metric: M) -> M {
        self.0.lock().register(name, help, metric.clone());
        metric
    }
}

/// Buckets double from about 0.1 ms to 51 s, with bounds at 12.5, 25 and 50 ms.
fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.05 / 512.0, 2.0, 20))
}
