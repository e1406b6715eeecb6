//! A provider's usage object, reduced to the figures that the meter needs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json;

/// Far above any window, and low enough that sums cannot overflow.
const MOST_TOKENS: u64 = 1 << 40;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageReport {
    /// The whole prompt, cached parts included. Without `output` it covers the reply too.
    pub prompt: u64,
    pub output: Option<u64>,
    /// The part of `output` that was reasoning.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reasoning: u64,
    /// `prompt` is an agent's own estimate of the messages alone, and no provider's figure.
    #[serde(default, rename = "isEstimate", skip_serializing_if = "std::ops::Not::not")]
    pub is_estimate: bool,
}

/// For each provider: the fields that add up to the prompt, and the field for the reply.
const SHAPES: &[(&[&str], &str)] = &[
    (&["prompt_tokens"], "completion_tokens"),
    // Anthropic counts cached tokens apart. Responses has them in `input_tokens` and lacks the rest.
    (&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"], "output_tokens"),
    (&["input", "cacheRead", "cacheWrite"], "output"),
    (&["promptTokenCount"], "candidatesTokenCount"),
    (&["prompt_token_count"], "candidates_token_count"),
    (&["prompt_eval_count"], "eval_count"),
];
const TOTALS: &[&str] = &["totalTokens", "total_tokens", "totalTokenCount", "total_token_count"];
/// The objects that split the output count, and their field for reasoning.
const REASONING: &[(&str, &str)] = &[
    ("completion_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "thinking_tokens"),
];

impl UsageReport {
    /// `None` if no field of a known provider holds a count.
    pub fn read(usage: &Value) -> Option<Self> {
        last_iteration(usage).or_else(|| Self::of_one_request(usage))
    }

    fn of_one_request(usage: &Value) -> Option<Self> {
        let total = TOTALS.iter().find_map(|field| count(&usage[field]));
        let split = SHAPES.iter().find_map(|(prompt, output)| {
            let prompt = prompt.iter().filter_map(|field| count(&usage[field])).reduce(|a, b| a + b)?;
            let mut output = count(&usage[output]).unwrap_or(0);
            let reasoning = REASONING.iter().find_map(|(details, field)| count(&usage[details][field])).unwrap_or(0);
            // xAI counts reasoning beside the output, where the others count it within.
            if reasoning > output || total == Some(prompt + output + reasoning) {
                output += reasoning;
            }
            Some(Self { prompt, output: Some(output), reasoning, is_estimate: false })
        });
        match (split, total) {
            (None | Some(Self { prompt: 0, .. }), Some(total)) => Some(Self { prompt: total, ..Self::default() }),
            _ => split,
        }
    }
}

/// Where Anthropic sampled several times for one reply, the top-level figures are sums. Only the last
/// sampling tells the size of the context, and an advisor's or a compaction's is of another context.
fn last_iteration(usage: &Value) -> Option<UsageReport> {
    let is_sampling = |iteration: &&Value| matches!(json::kind(iteration), "message" | "fallback_message");
    let report = UsageReport::of_one_request(usage["iterations"].as_array()?.iter().rfind(is_sampling)?)?;
    if report.prompt > 0 { Some(report) } else { None }
}

fn count(value: &Value) -> Option<u64> {
    // Gateways that speak protobuf's JSON write 64-bit numbers as strings.
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    if number >= 0.0 { Some((number as u64).min(MOST_TOKENS)) } else { None }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
