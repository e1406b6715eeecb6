//! Collects the params of one request that its method does not know. They are ignored, since a newer client may
//! send them, but they may also be misspelt.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::text::counted;
use crate::unknown_fields::{self, UnknownField};

/// Every method takes these. The last two are LSP's.
const COMMON_PARAMS: [&str; 4] = ["workspace", "conversation", "workDoneToken", "partialResultToken"];
const MOST_WARNINGS: usize = 10;

/// Clones share their findings, since params are parsed in a conversation's queue.
#[derive(Clone)]
pub struct ParamCheck(Arc<Mutex<Findings>>);

struct Findings {
    /// Until the method parses its params, all of them are here.
    unknown: Vec<UnknownField>,
    is_parsed: bool,
}

impl ParamCheck {
    pub(super) fn new(params: &Map<String, Value>) -> Self {
        let unknown = |name: &String| UnknownField { parent: String::new(), name: name.clone(), known: Vec::new() };
        Self(Arc::new(Mutex::new(Findings { unknown: params.keys().map(unknown).collect(), is_parsed: false })))
    }

    pub(super) fn parse<P: DeserializeOwned>(&self, params: Value) -> Result<P> {
        let (parsed, unknown) = unknown_fields::typed("", params);
        let mut findings = self.0.lock();
        findings.unknown.retain(|field| !field.parent.is_empty());
        findings.unknown.splice(..0, unknown);
        findings.is_parsed = true;
        parsed
    }

    /// For an object that the params' type leaves as JSON, and that the handler reads as a `T`.
    pub(super) fn check_object<T: DeserializeOwned>(&self, name: &str, value: Value) {
        let (_, unknown) = unknown_fields::typed::<T>(name, value);
        self.0.lock().unknown.extend(unknown);
    }

    /// Call this when the request has ended. One that failed before its params were parsed has no warnings.
    pub fn take_warnings(&self, succeeded: bool) -> Vec<String> {
        let mut findings = self.0.lock();
        let mut unknown = std::mem::take(&mut findings.unknown);
        if !(succeeded || findings.is_parsed) {
            return Vec::new();
        }
        unknown.retain(|field| !(field.parent.is_empty() && COMMON_PARAMS.contains(&field.name.as_str())));
        let unlisted = unknown.len().saturating_sub(MOST_WARNINGS);
        let warning = |mut field: UnknownField| {
            if field.parent.is_empty() {
                field.known.extend(&COMMON_PARAMS[..3]);
            }
            format!("The parameter {field}. It was ignored.")
        };
        let mut warnings: Vec<String> = unknown.into_iter().take(MOST_WARNINGS).map(warning).collect();
        if unlisted > 0 {
            warnings.push(format!("{} ignored too.", counted(unlisted, "more unknown parameter")));
        }
        warnings
    }
}
