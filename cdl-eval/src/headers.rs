//! What `$header` reads.

use std::fmt;

/// The headers that came with an [`Update`](crate::Update). Any of them may be a credential, so
/// they are never stored, quoted or shown.
///
/// ```
/// use cdl_eval::{Headers, Update};
///
/// let headers = Headers::from_iter([("X-GitHub-Event", "ping")]);
/// let update = Update::replace("{}").headers(&headers);
/// ```
#[derive(Clone, Default)]
pub struct Headers {
    /// The names and the values, end to end.
    text: String,
    /// Where each name starts, and where its value starts and ends.
    bounds: Vec<[usize; 3]>,
}

impl Headers {
    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.bounds.iter())
            .map(|&[name, value, end]| (&self.text[name..value], &self.text[value..end]))
    }

    /// Names match in any letter case, and repeats are joined by commas, as in HTTP.
    pub(crate) fn get(&self, wanted: &str) -> Option<String> {
        let named = self
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let values: Vec<&str> = named.map(|(_, value)| value).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(headers: I) -> Self {
        const USUAL_BYTES: usize = 48;
        let headers = headers.into_iter();
        let mut text = String::with_capacity(headers.size_hint().0 * USUAL_BYTES);
        let add = |(name, value): (N, V)| {
            ["", name.as_ref(), value.as_ref()].map(|part| {
                text.push_str(part);
                text.len()
            })
        };
        let bounds = headers.map(add).collect();
        Headers { text, bounds }
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.iter().map(|(name, _)| name);
        f.debug_list().entries(names).finish()
    }
}
