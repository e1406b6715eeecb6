//! What pictures and files cost. A picture counts by its dimensions and a PDF by its pages, never by their bytes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The types of the content blocks that hold a picture, in all formats.
pub const PICTURE_BLOCKS: [&str; 4] = ["image", "image_url", "input_image", "computer_screenshot"];
/// Assumed for a picture that is only linked, or that we cannot measure.
const USUAL_SIZE: (f64, f64) = (1024.0, 1024.0);
/// A stand-in for a sound or another file, whose real cost only the provider's report shows.
const FILE_TOKENS: u64 = 1_500;
/// A provider sends each page as text and as a picture. Anthropic gives 1,500 to 3,000 tokens as typical.
const PAGE_TOKENS: u64 = 2_300;
/// `%PDF-` in base64.
const PDF_START: &str = "JVBERi";

/// Whose formula gives a picture's tokens.
#[derive(Debug, Clone, Copy)]
pub enum PictureFormula {
    Anthropic,
    Openai,
}

/// The cost of a picture or a file. It is in the provider's own tokens, so calibration does not apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MediaCost {
    /// The index of the result that holds it, if one does.
    pub result: Option<usize>,
    pub tokens: u64,
    /// What it costs on top for a model that reads pictures in high resolution.
    pub high_resolution_extra: u64,
    /// Its share of the view's `opaque_tokens`. Stored fingerprints hash those, so this figure can never change.
    #[serde(skip)]
    pub(super) opaque_tokens: u64,
}

/// The picture's base64 data, or its URL.
pub fn picture_source(block: &Value) -> &str {
    let places = ["/source/data", "/source/url", "/image_url/url", "/image_url", "/data", "/file_id"];
    places.iter().find_map(|place| block.pointer(place)?.as_str()).unwrap_or_default()
}

impl MediaCost {
    pub(super) fn of_picture(source: &str, formula: PictureFormula) -> Self {
        let size = dimensions(source).unwrap_or(USUAL_SIZE);
        let tokens = standard_tokens(size, formula);
        let high_resolution_extra = high_resolution_tokens(size).saturating_sub(tokens);
        Self { result: None, tokens, high_resolution_extra, opaque_tokens: tokens }
    }

    pub(super) fn of_file(source: &str) -> Self {
        let tokens = pdf_pages(source).map_or(FILE_TOKENS, |pages| pages.max(1) * PAGE_TOKENS);
        Self { result: None, tokens, high_resolution_extra: 0, opaque_tokens: FILE_TOKENS }
    }
}

fn standard_tokens((width, height): (f64, f64), formula: PictureFormula) -> u64 {
    let tokens = match formula {
        // 750 pixels a token, after scaling to 1,568 pixels a side and about 1,600 tokens.
        PictureFormula::Anthropic => {
            let scale = scale_to_fit(width.max(height), 1568.0);
            (width * height * scale * scale / 750.0).min(1600.0)
        }
        // 170 tokens a tile of 512 pixels, after scaling to 2,048 by 768.
        PictureFormula::Openai => {
            let scale = scale_to_fit(width.max(height), 2048.0).min(scale_to_fit(width.min(height), 768.0));
            85.0 + 170.0 * (width * scale / 512.0).ceil() * (height * scale / 512.0).ceil()
        }
    };
    (tokens.ceil() as u64).max(1)
}

/// Claude 4.7 and later take a token for each square of 28 pixels, up to 2,576 pixels a side and 4,784 tokens.
fn high_resolution_tokens((width, height): (f64, f64)) -> u64 {
    let scale = scale_to_fit(width.max(height), 2576.0);
    let squares = |side: f64| ((side * scale).round() / 28.0).ceil();
    (squares(width) * squares(height)).min(4784.0) as u64
}

fn scale_to_fit(side: f64, limit: f64) -> f64 {
    (limit / side).min(1.0)
}

fn dimensions(source: &str) -> Option<(f64, f64)> {
    let size = imagesize::blob_size(&decode(base64_part(source))?).ok()?;
    Some((size.width as f64, size.height as f64))
}

fn pdf_pages(source: &str) -> Option<u64> {
    let data = base64_part(source);
    if !data.starts_with(PDF_START) {
        return None;
    }
    Some(hayro_syntax::Pdf::new(decode(data)?).ok()?.pages().len() as u64)
}

pub(super) fn base64_part(source: &str) -> &str {
    source.split_once(";base64,").map_or(source, |(_, data)| data)
}

pub(super) fn decode(data: &str) -> Option<Vec<u8>> {
    STANDARD_NO_PAD.decode(data.trim_end_matches('=')).ok()
}
