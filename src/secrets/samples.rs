//! Made-up secrets in the forms of `samples.txt`.

use fastrand::Rng;

const FORMS: &str = include_str!("samples.txt");
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const WORDS: [&str; 8] =
    ["swordfish", "marzipan", "tangerine", "blizzard", "octopus", "harmonica", "volcano", "pumpkin"];

pub struct Sample {
    pub group: &'static str,
    pub form: &'static str,
    pub text: String,
    random_parts: Vec<String>,
}

impl Sample {
    /// Whether six characters in a row of the secret stand in `text`.
    pub fn shows_in(&self, text: &str) -> bool {
        let pieces = |part: &String| (6..=part.len()).any(|end| text.contains(&part[end - 6..end]));
        self.random_parts.iter().any(pieces)
    }
}

/// Each form once. Its passwords have the style `seed % 7`.
pub fn samples(seed: u64) -> Vec<Sample> {
    let (mut random, mut group) = (Rng::with_seed(seed), "");
    let mut samples = Vec::new();
    for form in FORMS.lines().filter(|line| !line.is_empty()) {
        if let Some(heading) = form.strip_prefix("# ") {
            group = heading;
        } else if !group.is_empty() {
            let mut sample = Sample { group, form, text: String::new(), random_parts: Vec::new() };
            for (index, part) in form.split(['«', '»']).enumerate() {
                // The word is set apart so that the file holds no whole first line of a private key.
                if index % 2 == 0 || part == "KEY" {
                    sample.text += &part.replace('⏎', "\n");
                } else {
                    let value = fill(part, seed, &mut random);
                    sample.text += &value;
                    sample.random_parts.push(value);
                }
            }
            samples.push(sample);
        }
    }
    samples
}

fn fill(field: &str, seed: u64, random: &mut Rng) -> String {
    let (kind, length) = field.split_at(1);
    let alphabet = match kind {
        "p" => return password(seed % 7, random),
        "u" if length == "uid" => {
            return [8, 4, 4, 4, 12].map(|length| draw(&[DIGITS, "abcdef"], length, random)).join("-");
        }
        "a" => &[LOWER, UPPER, DIGITS][..],
        "u" => &[UPPER, DIGITS],
        "l" => &[LOWER, DIGITS],
        "h" => &[DIGITS, "abcdef"],
        "d" => &[DIGITS],
        "b" => &[LOWER, UPPER, DIGITS, "+/"],
        "w" => &[LOWER, UPPER, DIGITS, "-_"],
        _ => panic!("unknown field {field}"),
    };
    draw(alphabet, length.parse().unwrap(), random)
}

fn password(style: u64, random: &mut Rng) -> String {
    let [word, other] = [(); 2].map(|()| WORDS[random.usize(..WORDS.len())]);
    let capitalised = word[..1].to_uppercase() + &word[1..];
    match style {
        0 => word.to_owned(),
        1 => format!("{word}{}", random.u32(1..100)),
        2 => format!("{capitalised}{}!", random.u32(1990..2030)),
        3 => capitalised.replace('a', "@").replace('o', "0").replace('i', "1") + "_7",
        4 => format!("{word}-{other}-{}", random.u32(1..100)),
        5 => draw(&[LOWER, UPPER, DIGITS], 16, random),
        _ => draw(&[LOWER, UPPER, DIGITS, "!#$%^*+-_"], 14, random),
    }
}

fn draw(alphabets: &[&str], length: usize, random: &mut Rng) -> String {
    let alphabet = alphabets.concat().into_bytes();
    (0..length).map(|_| char::from(alphabet[random.usize(..alphabet.len())])).collect()
}
