//! Which names of variables, fields and flags announce a secret.

use super::values::words;
use crate::text::is_one_of;

/// Every name of a secret holds one of these.
pub const KEYWORDS: [&str; 14] = [
    "key",
    "pass",
    "pwd",
    "_pw",
    "-pw",
    "secret",
    "token",
    "auth",
    "credential",
    "salt",
    "psk",
    "sig",
    "_pat",
    "bearer",
];

/// What stands for "password" in SQL and in other languages.
pub const PASSWORD_PHRASES: [&str; 12] = [
    "identified by",
    "contraseña",
    "senha",
    "mot de passe",
    "kennwort",
    "wachtwoord",
    "пароль",
    "Пароль",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
];

const PASSWORD_ENDINGS: &str =
    "password passwort passwd passphrase passcode requirepass masterauth storepass keypass sshpass dbpass";
const TOKEN_ENDINGS: &str = "token apikey accesskey secretkey privatekey authorization credential credentials bearer";
/// The words before `key` that make it a secret, and those that make it none.
const SECRET_KEYS: &str = "api access secret private account auth app client master signing encryption license licence \
    subscription service admin session shared consumer";
const OTHER_KEYS: &str = "public pub publishable primary foreign cache sort partition idempotency object row map lookup \
    storage s3 host site page next continuation cancellation done";
/// A name that goes on with one of these is about a secret, and does not hold it.
const ABOUT_A_SECRET: &str = "id ids name names path file dir url uri endpoint type kind length len size count limit hash \
    sha digest fingerprint ref arn env var header field prefix format version address at time expiry stdin uuid";
/// A name that goes on with one of these, or with a number, holds the secret all the same.
const VARIANTS: &str =
    "prod production dev staging test live local old new base value data hex plain text raw string str";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// A person may have chosen it, so it can look like anything.
    Password,
    /// A password where the value is plainly data, as in `DB_PASS=…`. Elsewhere the word has other meanings.
    AmbiguousPassword,
    /// A program made it.
    Token,
    /// The name only hints at a secret, as a bare `key` does.
    Possible,
}

/// A name of a secret, where it stands in a text.
pub struct Name<'a> {
    pub text: &'a str,
    pub kind: SecretKind,
    pub before: &'a str,
    pub after: &'a str,
}

impl Name<'_> {
    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }

    pub fn is_in_capitals(&self) -> bool {
        self.text.is_ascii() && !self.text.contains(|c: char| c.is_ascii_lowercase())
    }
}

/// What `name` holds, going by the last of its words that names a secret.
pub fn secret_kind(name: &str) -> Option<SecretKind> {
    let (mut kind, mut previous) = (None, "");
    for word in words(name) {
        kind = match kind_of_word(previous, word) {
            Some(SecretKind::Possible | SecretKind::Token) if is_one_of(previous, OTHER_KEYS) => None,
            Some(named) => Some(named),
            None if kind.is_none() || is_one_of(word, ABOUT_A_SECRET) => None,
            None if word.len() == 1 || word.parse::<u32>().is_ok() || is_one_of(word, VARIANTS) => kind,
            None => Some(SecretKind::Possible),
        };
        previous = word;
    }
    kind
}

fn kind_of_word(previous: &str, word: &str) -> Option<SecretKind> {
    let ends_with =
        |ending: &str| word.len() >= ending.len() && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending);
    if PASSWORD_ENDINGS.split_ascii_whitespace().any(ends_with) {
        Some(SecretKind::Password)
    } else if is_one_of(word, "pass pwd pw psk") || ends_with("secret") {
        Some(SecretKind::AmbiguousPassword)
    } else if TOKEN_ENDINGS.split_ascii_whitespace().any(ends_with)
        || (is_one_of(word, "key keys") && is_one_of(previous, SECRET_KEYS))
    {
        Some(SecretKind::Token)
    } else {
        (ends_with("key") || is_one_of(word, "auth salt sig signature pat")).then_some(SecretKind::Possible)
    }
}
