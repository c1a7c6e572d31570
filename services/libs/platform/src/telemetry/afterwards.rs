//! Spans made after the fact, for work that is worth tracing only once its length is known.

use std::time::{Duration, SystemTime};

use opentelemetry::{
    Context, KeyValue, TraceId, global,
    trace::{Link, Span, SpanKind, Tracer},
};
use opentelemetry_sdk::trace::{Sampler, SamplingResult, ShouldSample};

const KEEP: &str = "throng.always_kept";

/// Records work that has just ended as a trace of its own, and returns the trace's id.
pub fn trace_finished(
    name: &'static str,
    took: Duration,
    always_keep: bool,
    attributes: impl Iterator<Item = KeyValue>,
) -> String {
    let tracer = global::tracer("throng");
    let span = tracer
        .span_builder(name)
        .with_start_time(SystemTime::now() - took)
        .with_attributes(attributes.chain(always_keep.then(|| KeyValue::new(KEEP, true))))
        .start_with_context(&tracer, &Context::new());
    span.span_context().trace_id().to_string()
}

/// The configured sampler, overruled for spans that must be kept.
#[derive(Clone, Debug)]
pub(super) struct KeepMarked(pub Box<dyn ShouldSample>);

impl ShouldSample for KeepMarked {
    fn should_sample(
        &self,
        parent: Option<&Context>,
        trace: TraceId,
        name: &str,
        kind: &SpanKind,
        attributes: &[KeyValue],
        links: &[Link],
    ) -> SamplingResult {
        let marked = attributes.iter().any(|attribute| attribute.key.as_str() == KEEP);
        let sampler: &dyn ShouldSample = if marked { &Sampler::AlwaysOn } else { &*self.0 };
        sampler.should_sample(parent, trace, name, kind, attributes, links)
    }
}
