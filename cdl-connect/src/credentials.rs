//! Which `$env` values are credentials, and where a credential may stand.

use std::ops::Range;

use cdl_eval::{Secret, env_references};

use crate::settings::first_word;

/// A setting's value with `$env` filled in, and the bytes that each variable gave.
struct Filled<'a> {
    text: String,
    variables: Vec<(&'a str, Range<usize>)>,
}

impl<'a> Filled<'a> {
    fn new(written: &'a str, env: impl Fn(&str) -> Option<String>) -> Self {
        let written = written.trim();
        let (mut text, mut variables, mut done) = (String::new(), Vec::new(), 0);
        for (bytes, name) in env_references(written) {
            text.push_str(&written[done..bytes.start]);
            let start = text.len();
            text.push_str(&env(name).unwrap_or_default());
            variables.push((name, start..text.len()));
            done = bytes.end;
        }
        text.push_str(&written[done..]);
        Filled { text, variables }
    }

    /// What stands before the first `:`, as a URL parser reads it.
    fn scheme(&self) -> String {
        let scheme = self.text.split(':').next().unwrap_or_default();
        scheme.replace(|it| it <= ' ', "").to_ascii_lowercase()
    }

    fn is_web(&self) -> bool {
        matches!(&*self.scheme(), "http" | "https")
    }

    /// A URL's login, host and port. In a web URL, any number of slashes of either kind lead to it.
    fn authority(&self) -> Option<Range<usize>> {
        let (scheme, (_, rest)) = (self.scheme(), self.text.split_once(':')?);
        let ends: &[char] = match &*scheme {
            _ if self.is_web() => &['/', '?', '#', '\\'],
            "postgres" | "postgresql" => &['/', '?'],
            _ => &['/', '?', '#'],
        };
        let authority = rest.trim_start_matches(|it: char| "/\\".contains(it) || it.is_control());
        let has_slashes = rest[..rest.len() - authority.len()].matches('/').count() > 1;
        let start = self.text.len() - authority.len();
        (self.is_web() || has_slashes && scheme.chars().all(char::is_alphanumeric))
            .then(|| start..start + authority.find(ends).unwrap_or(authority.len()))
    }

    /// If `bytes` are in the token URL of `oauth2`, that URL and their place in it.
    fn in_token_url(&self, bytes: &Range<usize>) -> Option<(Filled<'a>, Range<usize>)> {
        let (scheme, rest) = first_word(&self.text);
        let url = Filled {
            text: first_word(rest).0.to_owned(),
            variables: Vec::new(),
        };
        let start = self.text.len() - rest.len();
        let bytes = bytes.start.checked_sub(start)?..bytes.end - start;
        (scheme.eq_ignore_ascii_case("oauth2") && url.is_web() && bytes.end <= url.text.len())
            .then_some((url, bytes))
    }

    fn is_secret(&self, secret: Secret, bytes: &Range<usize>) -> bool {
        let text = &self.text;
        let is_after = |mark: Option<usize>| mark.is_some_and(|mark| bytes.end > mark + 1);
        match secret {
            Secret::Nothing => false,
            Secret::AfterFirstWord => match self.in_token_url(bytes) {
                Some((url, bytes)) => url.is_secret(Secret::InUrl, &bytes),
                None => is_after(text.find([' ', '\t'])),
            },
            Secret::InUrl if self.is_file() => false,
            Secret::InUrl => {
                let is_in_login = self.authority().is_some_and(|authority| {
                    let login = text[authority.clone()].rfind('@');
                    login.is_some_and(|at| {
                        bytes.end > authority.start && bytes.start < authority.start + at
                    })
                });
                // A `/` in a password that was not escaped ends the authority early.
                let ends_login = text[bytes.end..].starts_with('@');
                is_in_login || ends_login || is_after(text.find('?'))
            }
            _ => true,
        }
    }

    fn is_file(&self) -> bool {
        self.text.trim_start().starts_with("sqlite:")
    }

    /// Messages show a URL's origin, and the path of any but a web URL.
    fn may_be_shown(&self, secret: Secret, bytes: &Range<usize>) -> bool {
        match secret {
            Secret::Nothing => true,
            Secret::InUrl if self.is_file() => true,
            Secret::InUrl => self.authority().is_some_and(|authority| {
                let is_whole_url = bytes.start == 0 && bytes.end >= authority.end;
                let is_in_web_path = self.is_web() && bytes.start >= authority.end;
                !(is_whole_url || is_in_web_path || self.is_secret(secret, bytes))
            }),
            Secret::AfterFirstWord => (self.in_token_url(bytes))
                .is_some_and(|(url, bytes)| url.may_be_shown(Secret::InUrl, &bytes)),
            _ => false,
        }
    }
}

/// The variables that give a part of the `secret` in a setting's value.
///
/// ```
/// use cdl_connect::credential_names;
/// use cdl_eval::Secret;
///
/// let url = "https://$env.HOST/orders?key=$env.KEY";
/// assert_eq!(credential_names(url, Secret::InUrl, |_| Some("x".into())), ["KEY"]);
/// ```
pub fn credential_names(
    written: &str,
    secret: Secret,
    env: impl Fn(&str) -> Option<String>,
) -> Vec<&str> {
    let filled = Filled::new(written, env);
    let variables = filled.variables.iter();
    let secrets = variables.filter(|(_, bytes)| filled.is_secret(secret, bytes));
    secrets.map(|&(name, _)| name).collect()
}

/// The variables of a setting's value that could end up in a message or an item.
pub(crate) fn shown_names(
    written: &str,
    secret: Secret,
    env: impl Fn(&str) -> Option<String>,
) -> Vec<&str> {
    let filled = Filled::new(written, env);
    let variables = filled.variables.iter();
    let shown =
        variables.filter(|(_, bytes)| !bytes.is_empty() && filled.may_be_shown(secret, bytes));
    shown.map(|&(name, _)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_judged_by_where_its_value_lands() {
        let (url, word) = (Secret::InUrl, Secret::AfterFirstWord);
        // Whether it is a credential, and whether it may be shown.
        for (secret, written, value, expected) in [
            (Secret::Nothing, "$env.X", "v", (false, true)),
            (Secret::Whole, "$env.X", "v", (true, false)),
            (word, "bearer $env.X", "v", (true, false)),
            (word, "$env.X", "bearer v", (true, false)),
            (word, "$env.X list", "program", (false, false)),
            (url, "https://ann:$env.X@host/a", "v", (true, false)),
            (url, "https://ann:$env.X@host/a", "v/w", (true, false)),
            (url, "https://host/a?key=$env.X", "v", (true, false)),
            (url, "/a?key=$env.X", "v", (true, false)),
            (url, "/shops/$env.X?all", "v", (false, false)),
            (url, "https://host/bot$env.X", "v", (false, false)),
            (url, "https://$env.X.example.com/a?b", "v", (false, true)),
            (url, "https://$env.X.example.com/a@b", "v", (false, true)),
            (url, "$env.X/orders", "https://host", (false, false)),
            (url, "$env.X", "postgres://ann:v@host/shop", (true, false)),
            (url, "postgres://host/$env.X", "v", (false, true)),
            (url, "http:$env.X", "v", (false, true)),
            (url, "http:///$env.X", "v", (false, true)),
            (url, "HT\tTP:\\$env.X", "v", (false, true)),
            (url, "http://$env.X#@host", "v", (false, true)),
            (url, "http://$env.X\\@host", "v", (false, true)),
            (url, "nats://$env.X#@host", "v", (false, true)),
            (url, "$env.X", "postgres://ann:v#w@host", (true, false)),
            (url, "/a:$env.X", "v", (false, false)),
            (word, "oauth2 https://$env.X/t a b", "v", (false, true)),
            (word, "oauth2 https://h/t?$env.X a b", "v", (true, false)),
            (word, "oauth2 $env.X a b", "https://h/t", (false, false)),
            (word, "oauth2 https://h/t a $env.X", "v", (true, false)),
            (word, "$env.X", "oauth2 https://h/t a b", (true, false)),
            (url, "sqlite:a?$env.X", "v", (false, true)),
        ] {
            let env = |_: &str| Some(value.to_owned());
            let names = [
                credential_names(written, secret, env),
                shown_names(written, secret, env),
            ];
            assert_eq!(
                (names[0] == ["X"], names[1] == ["X"]),
                expected,
                "{written}"
            );
        }
    }
}
