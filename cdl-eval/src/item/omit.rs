//! Takes members out of an item, and puts them back.

use cdl_expr::json::{Kind, Node};
use foldhash::HashMap;

use super::Item;
use super::names::same_column;

/// Some paths, as a tree. A name with nothing under it is one that goes. A path that meets a list
/// goes on in each element.
#[derive(Debug, Clone, Default)]
pub(crate) struct Omit(Vec<(String, Omit)>);

impl Omit {
    pub(crate) fn new(paths: &[Vec<String>]) -> Self {
        Omit::of(paths.iter().map(Vec::as_slice).collect())
    }

    fn of(mut paths: Vec<&[String]>) -> Self {
        paths.retain(|path| !path.is_empty());
        paths.sort_unstable();
        let branch = |same: &[&[String]]| {
            let rests = same.iter().map(|path| &path[1..]);
            let inside = rests.filter(|_| same[0].len() > 1).collect();
            (same[0][0].clone(), Omit::of(inside))
        };
        Omit(paths.chunk_by(|a, b| a[0] == b[0]).map(branch).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a row loses its cell under this name.
    pub(crate) fn drops_column(&self, name: &str) -> bool {
        self.under_name(name, true).is_some_and(Omit::is_empty)
    }

    fn under(&self, name: Node<'_>, any_case: bool) -> Option<&Omit> {
        self.under_name(&name.as_str()?, any_case)
    }

    fn under_name(&self, name: &str, any_case: bool) -> Option<&Omit> {
        let is_it = |own: &str| own == name || any_case && same_column(own, name);
        self.0.iter().find(|(own, _)| is_it(own)).map(|it| &it.1)
    }

    /// The item's JSON without these members, if it has any of them.
    pub(crate) fn strip(&self, item: Item<'_>) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let mut json = String::with_capacity(item.node.raw().len());
        self.write_without(item.node, item.style.names_ignore_case, &mut json)
            .then_some(json)
    }

    /// Says whether anything was left out.
    fn write_without(&self, node: Node<'_>, any_case: bool, json: &mut String) -> bool {
        let mut has_dropped = false;
        match node.kind() {
            Kind::Object => {
                json.push('{');
                for (name, value) in node.pairs() {
                    match self.under(name, any_case) {
                        Some(inside) if inside.is_empty() => has_dropped = true,
                        Some(inside) => {
                            has_dropped |=
                                inside.write_without(value, false, begin_member(json, name))
                        }
                        None => begin_member(json, name).push_str(value.raw()),
                    }
                }
                json.push('}');
            }
            Kind::List => {
                json.push('[');
                for element in node.elements() {
                    json.extend((!json.ends_with('[')).then_some(','));
                    has_dropped |= self.write_without(element, false, json);
                }
                json.push(']');
            }
            _ => json.push_str(node.raw()),
        }
        has_dropped
    }

    /// The JSON of `old`, from which these members were stripped, with those that `new` has.
    pub(crate) fn restore(&self, old: Item<'_>, new: Item<'_>) -> String {
        let mut json = String::new();
        let any_case = old.style.names_ignore_case || new.style.names_ignore_case;
        self.write_with(old.node, new.node, any_case, &mut json);
        json
    }

    fn write_with(&self, old: Node<'_>, new: Node<'_>, any_case: bool, json: &mut String) {
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) => {
                let twin = |name: Node<'_>, inside| {
                    let is_it = |other: &Omit| std::ptr::eq::<Omit>(other, inside);
                    self.under(name, any_case).is_some_and(is_it)
                };
                json.push('{');
                for (name, value) in old.pairs() {
                    let inside = self.under(name, any_case).filter(|it| !it.is_empty());
                    let other = inside.and_then(|it| new.pairs().find(|pair| twin(pair.0, it)));
                    match inside.zip(other) {
                        Some((inside, (_, other))) => {
                            inside.write_with(value, other, false, begin_member(json, name))
                        }
                        None => begin_member(json, name).push_str(value.raw()),
                    }
                }
                for (name, value) in new.pairs() {
                    let stripped = self.under(name, any_case).filter(|it| it.is_empty());
                    if stripped.is_some_and(|it| !old.pairs().any(|pair| twin(pair.0, it))) {
                        begin_member(json, name).push_str(value.raw());
                    }
                }
                json.push('}');
            }
            (Kind::List, Kind::List) => {
                json.push('[');
                for (element, other) in old.elements().zip(self.counterparts(old, new)) {
                    json.extend((!json.ends_with('[')).then_some(','));
                    self.write_with(element, other.unwrap_or(element), false, json);
                }
                json.push(']');
            }
            _ => json.push_str(old.raw()),
        }
    }

    /// For each old element, a new one that is otherwise the same. The others pair up in order.
    fn counterparts<'n>(&self, old: Node<'_>, new: Node<'n>) -> Vec<Option<Node<'n>>> {
        let rest = |node: Node<'_>| {
            let mut json = String::new();
            self.write_without(node, false, &mut json);
            json
        };
        let mut unpaired: Vec<_> = new.elements().map(Some).collect();
        let mut by_rest = HashMap::<String, Vec<usize>>::default();
        for (place, element) in unpaired
            .iter()
            .flatten()
            .enumerate()
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            by_rest.entry(rest(*element)).or_default().push(place);
        }
        let same = |element| unpaired[by_rest.get_mut(&rest(element))?.pop()?].take();
        let pairs: Vec<_> = old.elements().map(same).collect();
        let mut others = unpaired.into_iter().flatten();
        pairs
            .into_iter()
            .map(|it| it.or_else(|| others.next()))
            .collect()
    }
}

fn begin_member<'j>(json: &'j mut String, name: Node<'_>) -> &'j mut String {
    json.extend((!json.ends_with('{')).then_some(','));
    json.push_str(name.raw());
    json.push(':');
    json
}
