//! Where included templates come from.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::io;

/// Finds the text of an included template. Maps of texts and closures are loaders.
///
/// ```
/// use std::collections::HashMap;
/// use cdl_expr::{Environment, Escape, Map, Template};
///
/// let environment = Environment::new().with_loader(HashMap::from([("sign.txt", "— {{ team }}")]));
/// let letter = environment.compile_template(&Template::parse("Thanks! {{> sign.txt}}")?)?;
/// let text = letter.render(&Map::from_iter([("team", "Billing")]), Escape::None)?;
/// assert_eq!(text, "Thanks! — Billing");
/// # Ok::<(), cdl_expr::Error>(())
/// ```
pub trait Loader: Send + Sync {
    /// Loads the template at `path`, at most once in each compilation.
    ///
    /// The path is relative to the root, and has `/` between segments that are never empty, `.`
    /// or `..`. A loader that reads files must itself refuse a symlink that leaves its root.
    fn load(&self, path: &str) -> io::Result<String>;
}

impl<F: Fn(&str) -> io::Result<String> + Send + Sync> Loader for F {
    fn load(&self, path: &str) -> io::Result<String> {
        self(path)
    }
}

impl<K, V, S> Loader for HashMap<K, V, S>
where
    K: Borrow<str> + Eq + Hash + Send + Sync,
    V: AsRef<str> + Send + Sync,
    S: BuildHasher + Send + Sync,
{
    fn load(&self, path: &str) -> io::Result<String> {
        found(self.get(path))
    }
}

impl<K: Borrow<str> + Ord + Send + Sync, V: AsRef<str> + Send + Sync> Loader for BTreeMap<K, V> {
    fn load(&self, path: &str) -> io::Result<String> {
        found(self.get(path))
    }
}

fn found(text: Option<impl AsRef<str>>) -> io::Result<String> {
    text.map(|text| text.as_ref().into())
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no such template"))
}

/// Resolves `.` and `..` in an include path, unless it leaves the root on some system.
pub(crate) fn path_under_root(path: &str) -> Option<String> {
    if path.starts_with('/') || path.contains('\\') {
        return None;
    }
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            _ => segments.push(segment),
        }
    }
    let on_a_drive =
        matches!(segments.first()?.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    (!on_a_drive).then(|| segments.join("/"))
}
