//! A provider's usage object, reduced to two numbers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Far above any window, and low enough that sums cannot overflow.
const MOST_TOKENS: u64 = 1 << 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageReport {
    /// The whole prompt, cached parts included. Without `output` it covers the reply too.
    pub prompt: u64,
    pub output: Option<u64>,
}

/// For each provider: the fields that add up to the prompt, and the field for the reply.
const SHAPES: &[(&[&str], &str)] = &[
    (&["prompt_tokens"], "completion_tokens"),
    // Anthropic counts cached tokens apart. Responses has them in `input_tokens` and lacks the rest.
    (&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"], "output_tokens"),
    (&["input", "cacheRead", "cacheWrite"], "output"),
    (&["promptTokenCount"], "candidatesTokenCount"),
    (&["prompt_eval_count"], "eval_count"),
];
const TOTALS: &[&str] = &["totalTokens", "total_tokens", "totalTokenCount"];

impl UsageReport {
    /// `None` if no field of a known provider holds a count.
    pub fn read(usage: &Value) -> Option<Self> {
        let count = |field: &str| {
            // Gateways that speak protobuf's JSON write 64-bit numbers as strings.
            let value = usage.get(field)?;
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| *number >= 0.0)?;
            Some((number as u64).min(MOST_TOKENS))
        };
        let split = SHAPES.iter().find_map(|(prompt, output)| {
            let prompt = prompt.iter().filter_map(|field| count(field)).reduce(|a, b| a + b)?;
            Some(Self { prompt, output: Some(count(output).unwrap_or(0)) })
        });
        let total = TOTALS.iter().find_map(|field| count(field)).map(|prompt| Self { prompt, output: None });
        split.filter(|report| report.prompt > 0).or(total).or(split)
    }
}
