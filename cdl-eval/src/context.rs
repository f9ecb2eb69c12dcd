//! What the host supplies to an observation.

use std::any::Any;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cdl_expr::{Map, Value};
use cdl_time::Timestamp;

use crate::{Error, ErrorKind};

/// The time, the `$context` and `$env` values, and the resources that an observation may use.
///
/// ```
/// let context = cdl_eval::Context::at("2026-01-05T10:00:00Z".parse()?)
///     .with_value("tenant", "acme")
///     .with_env("REGION", "eu")
///     .with_threads(4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Context {
    pub(crate) occurred: Timestamp,
    values: Map,
    env: Map,
    credentials: Map,
    pub(crate) threads: NonZeroUsize,
    pub(crate) limits: Limits,
    pub(crate) secret: Option<u128>,
    pub(crate) filter_data: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) interrupt: Option<Arc<AtomicBool>>,
    /// Whether some values only stand in for those that a run will have, as in a sample check.
    pub(crate) has_stand_ins: bool,
    pub(crate) trace: Option<Arc<crate::explanation::Trace>>,
}

impl Context {
    /// A context for input taken at `occurred`, with one thread and the default limits.
    pub fn at(occurred: Timestamp) -> Self {
        Context {
            occurred,
            values: Map::new(),
            env: Map::new(),
            credentials: Map::new(),
            threads: NonZeroUsize::MIN,
            limits: Limits::default(),
            secret: None,
            filter_data: None,
            interrupt: None,
            has_stand_ins: false,
            trace: None,
        }
    }

    /// The same context at another time.
    #[must_use]
    pub fn with_time(mut self, occurred: Timestamp) -> Self {
        self.occurred = occurred;
        self
    }

    /// Supplies `$context.NAME`. [`Plan::context_names`](crate::Plan::context_names) lists what is needed.
    #[must_use]
    pub fn with_value(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.values.insert(name, value.into());
        self
    }

    /// Supplies `$env.NAME`. [`Plan::env_names`](crate::Plan::env_names) lists what is needed.
    #[must_use]
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name, Value::from(value));
        self
    }

    /// Supplies `$env.NAME` for the settings that hold credentials, such as `auth`, and nothing else.
    /// A capture that reads it in a mapping, a guard, a tag or a reading setting fails with
    /// [`ErrorKind::Credential`], even if [`with_env`](Self::with_env) has the same name.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let context = Context::at(Timestamp::UNIX_EPOCH).with_credential("TOKEN", "abc");
    /// assert_eq!(context.expand("bearer $env.TOKEN")?, "bearer abc");
    ///
    /// let plan = Plan::compile(&parse_capture("capture Spy\n  append Seen\n    token = $env.TOKEN")?)?;
    /// assert_eq!(plan.check(&MemoryState::new(), &context).unwrap_err().kind(), ErrorKind::Credential);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn with_credential(mut self, name: &str, value: &str) -> Self {
        self.credentials.insert(name, Value::from(value));
        self
    }

    /// Whether `$env.NAME` is a [credential](Self::with_credential).
    pub fn is_credential(&self, name: &str) -> bool {
        self.credentials.contains_key(name)
    }

    /// Hands the host's own filters this data on each call.
    #[must_use]
    pub fn with_filter_data(mut self, data: Arc<dyn Any + Send + Sync>) -> Self {
        self.filter_data = Some(data);
        self
    }

    /// Stops an observation with [`ErrorKind::Interrupted`] soon after `flag` is set. A call of
    /// the host's own reader, state or filter is left to return first.
    #[must_use]
    pub fn with_interrupt(mut self, flag: Arc<AtomicBool>) -> Self {
        self.interrupt = Some(flag);
        self
    }

    /// Spreads changed items over this many threads, the caller's included. Results never depend
    /// on the number.
    #[must_use]
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MIN);
        self
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Supplies the random secret that a new state keys its fingerprints with. Without it, the
    /// secret comes from where `HashMap` gets its keys. A state that has one keeps it.
    ///
    /// `wasm32-unknown-unknown` has no randomness, so there a new state without a secret is
    /// [`ErrorKind::MissingValue`].
    #[must_use]
    pub fn with_secret(mut self, secret: [u8; 16]) -> Self {
        self.secret = Some(u128::from_le_bytes(secret));
        self
    }

    /// When the input was taken.
    pub fn occurred(&self) -> Timestamp {
        self.occurred
    }

    /// A setting's value with each `$env.NAME` replaced. What is put in is not scanned again.
    /// It may hold a [credential](Self::with_credential).
    ///
    /// ```
    /// # let context = cdl_eval::Context::at("2026-01-05T10:00:00Z".parse()?);
    /// assert_eq!(context.with_env("TOKEN", "abc").expand("bearer $env.TOKEN")?, "bearer abc");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn expand(&self, setting: &str) -> Result<String, Error> {
        let (mut expanded, mut done) = (String::new(), 0);
        for (bytes, name) in env_references(setting) {
            expanded.push_str(&setting[done..bytes.start]);
            let value =
                (self.credentials.get(name)).map_or_else(|| self.supplied(true, name), Ok)?;
            expanded.push_str(value.as_str().unwrap_or_default());
            done = bytes.end;
        }
        Ok(expanded + &setting[done..])
    }

    /// The names that [`expand`](Self::expand) needs for a setting's value.
    pub fn env_names(setting: &str) -> impl Iterator<Item = &str> {
        env_references(setting).map(|(_, name)| name)
    }

    #[inline]
    pub(crate) fn check_interrupt(&self) -> Result<(), Error> {
        match &self.interrupt {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Error::interrupted()),
            _ => Ok(()),
        }
    }

    /// A value that the capture may see.
    pub(crate) fn supplied(&self, is_env: bool, name: &str) -> Result<&Value, Error> {
        if is_env && self.is_credential(name) {
            let message = format!(
                "`$env.{name}` is a credential, which only a setting such as `auth` can use"
            );
            return Err(Error::new(ErrorKind::Credential, message).with_hint(
                "if the value is no secret, supply it under a second name, and read that here",
            ));
        }
        if is_env { &self.env } else { &self.values }
            .get(name)
            .ok_or_else(|| {
                let known = ["occurred", "capture", "key"]
                    .into_iter()
                    .chain(self.values.keys());
                let (source, hint) = match cdl_expr::nearest_name(name, known) {
                    _ if is_env => ("$env", format!("supply the environment variable {name}")),
                    Some(nearest) => ("$context", format!("did you mean `$context.{nearest}`?")),
                    None => ("$context", "supply it in the context".to_owned()),
                };
                let message = format!("the capture reads `{source}.{name}`, which has no value");
                Error::new(ErrorKind::MissingValue, message).with_hint(hint)
            })
    }
}

/// Each `$env.NAME` in a setting's value: its bytes, and the name. It is for a source that must
/// keep such values apart from the text around them, where [`Context::expand`] joins them.
pub fn env_references(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices("$env.").filter_map(|(start, prefix)| {
        let rest = &text[start + prefix.len()..];
        let name = rest
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .next()?;
        (!name.is_empty()).then(|| (start..start + prefix.len() + name.len(), name))
    })
}

/// Leaves out what may be secret.
impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context")
            .field("occurred", &self.occurred)
            .field("threads", &self.threads)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

/// Limits on one item, and caps on a whole observation, which are off by default. A snapshot is
/// streamed, so its own size has none.
///
/// Passing a cap refuses the observation with [`ErrorKind::Limit`], also under `on_invalid hold`.
///
/// ```
/// let mut limits = cdl_eval::Limits::default();
/// limits.max_item_bytes = 512 << 20;
/// limits.max_events = Some(100_000);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of an item, of a template's text, and of all its events together: 64 MiB by
    /// default, and never more than 1 GiB.
    pub max_item_bytes: usize,
    /// How deep an item's lists and objects may nest: 128 by default. More needs a larger stack.
    pub max_depth: usize,
    /// The work of all the expressions, in the units of [`cdl_expr::Limits::max_work`], plus one unit
    /// for each byte of an item that they are run on. An unchanged item takes none.
    pub max_total_work: Option<u64>,
    /// How many events there may be.
    pub max_events: Option<u64>,
    /// The size of all the events' keys, tags and data.
    pub max_output_bytes: Option<u64>,
}

impl Limits {
    pub(crate) fn item_bytes(self) -> usize {
        self.max_item_bytes.min(1 << 30)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_item_bytes: 64 << 20,
            max_depth: 128,
            max_total_work: None,
            max_events: None,
            max_output_bytes: None,
        }
    }
}
