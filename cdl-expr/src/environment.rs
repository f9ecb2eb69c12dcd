//! A host's filters, loader and limits. The methods that compile stand beside what they compile.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::filters::{Filter, FilterFunction};
use crate::{Limits, Loader, Parser, Text};

/// Compiles syntax trees into the form that runs, with a host's filters, loader and limits.
///
/// ```
/// use cdl_expr::{Environment, Expression, Map, Value};
///
/// let environment = Environment::new().with_filter(
///     "shop.cents",
///     "An amount in whole cents.",
///     |amount: i64| amount.checked_mul(100).ok_or("the amount is too large"),
/// );
/// let program = environment.compile(&Expression::parse("price | shop.cents")?)?;
/// assert_eq!(program.evaluate(&Map::from_iter([("price", 12)]))?, Value::from(1200));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Environment {
    filters: BTreeMap<Text, Filter>,
    removed: BTreeSet<Text>,
    pub(crate) interrupt: Option<Arc<AtomicBool>>,
    pub(crate) loader: Option<Arc<dyn Loader>>,
    limits: Limits,
    pub(crate) null_as_nothing: bool,
}

impl Environment {
    /// The built-in filters, no loader, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a filter, in place of any other of that name. See [`FilterFunction`] for the
    /// functions that qualify.
    ///
    /// # Panics
    ///
    /// If `name` is not `name` or `namespace.name`, since no expression could call it.
    #[must_use]
    #[track_caller]
    pub fn with_filter<Signature>(
        mut self,
        name: &str,
        description: &str,
        function: impl FilterFunction<Signature>,
    ) -> Self {
        assert!(
            crate::tokens::is_filter_name(name),
            "{name:?} is not a filter name"
        );
        self.removed.remove(name);
        self.filters
            .insert(name.into(), Filter::host(name, description, function));
        self
    }

    /// Removes a filter, built in or the host's own. Text that calls it does not compile.
    ///
    /// ```
    /// use cdl_expr::{Environment, Expression};
    ///
    /// let environment = Environment::new().without_filter("matches");
    /// let error = environment.compile(&Expression::parse("id | matches('^A')")?).unwrap_err();
    /// assert_eq!(error.message(), "the filter `matches` is not allowed here");
    /// # Ok::<(), cdl_expr::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there never was such a filter, since a misspelt name would leave the meant one in place.
    #[must_use]
    #[track_caller]
    pub fn without_filter(mut self, name: &str) -> Self {
        assert!(
            self.has_removed(name) || self.filter(name).is_some(),
            "there is no filter named {name:?} to remove"
        );
        self.filters.remove(name);
        self.removed.insert(name.into());
        self
    }

    /// Removes every filter so far but these. Unlike a list of those to remove, it also keeps out
    /// the filters that a later release adds.
    #[must_use]
    pub fn with_only_filters(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let kept: BTreeSet<Text> = names.into_iter().map(|name| name.as_ref().into()).collect();
        let others: Vec<_> = (self.filters())
            .filter(|filter| !kept.contains(filter.name()))
            .collect();
        others
            .iter()
            .map(Filter::name)
            .fold(self, Self::without_filter)
    }

    /// Stops compiling, and every check and run of what is compiled, with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted) soon after any thread sets `flag`.
    /// A host's filter that is running is left to return first.
    ///
    /// To stop one run among many, give it an [`Allowance`](crate::Allowance) with its own flag.
    #[must_use]
    pub fn with_interrupt(mut self, flag: Arc<AtomicBool>) -> Self {
        self.interrupt = Some(flag);
        self
    }

    /// Sets where includes come from.
    #[must_use]
    pub fn with_loader(mut self, loader: impl Loader + 'static) -> Self {
        self.loader = Some(Arc::new(loader));
        self
    }

    /// Sets the limits of compiling, and of running what is compiled.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Lets null print as nothing in text. By the grammar it is an error.
    #[must_use]
    pub fn with_null_as_nothing(mut self) -> Self {
        self.null_as_nothing = true;
        self
    }

    /// The limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// A parser with this environment's depth limit.
    pub fn parser(&self) -> Parser {
        Parser::new().max_depth(self.limits.max_depth)
    }

    /// The filter called `name`.
    pub fn filter(&self, name: &str) -> Option<Filter> {
        self.filters
            .get(name)
            .cloned()
            .or_else(|| Filter::builtins().find(|filter| filter.name() == name))
            .filter(|_| !self.has_removed(name))
    }

    pub(crate) fn has_removed(&self, name: &str) -> bool {
        self.removed.contains(name)
    }

    /// Every filter: the built-in ones by group, then the host's by name.
    pub fn filters(&self) -> impl Iterator<Item = Filter> {
        let builtins = Filter::builtins().filter(|filter| {
            !self.filters.contains_key(filter.name()) && !self.has_removed(filter.name())
        });
        builtins.chain(self.filters.values().cloned())
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment")
            .field("filters", &self.filters.keys())
            .field("removed", &self.removed)
            .field("has_loader", &self.loader.is_some())
            .field("limits", &self.limits)
            .finish()
    }
}
