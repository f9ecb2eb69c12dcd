//! What a draft has events about: the root items, their children and their nested objects.

use cdl_expr::json::Node;

use super::key::{Key, Search};
use super::names::{self, LIST_WORDS, WRAPPER_WORDS, is_among};
use crate::authoring::profile::{Kinds, Profile};
use crate::item::key::text as key_text;

/// How many `children` blocks one level of a draft has, and how many `nested` ones.
const BLOCKS: usize = 2;
/// How many fields are tried as blocks, since each try reads all the items.
const TRIED_BLOCKS: usize = 32;
/// How deep a draft's blocks stand within one another.
const LEVELS: usize = 4;
/// Fields beside a wrapper that speak of the answer, and not of the item.
const ANSWER_WORDS: &str = "cursor _score";
/// Fields beside a wrapper that say nothing, if every item has the same.
const SORT_WORDS: &str = "type kind __typename _index _type";

/// The root items, or what is in one of their fields.
pub(super) struct Things {
    /// How the names of their events start.
    pub(super) noun: String,
    pub(super) identity: Identity,
    pub(super) profile: Profile,
    /// Whether one may appear or vanish.
    pub(super) comes_and_goes: bool,
    /// The names of the fields that are worth reporting, and are in no block.
    pub(super) fields: Vec<String>,
    pub(super) blocks: Vec<DraftedBlock>,
}

pub(super) struct DraftedBlock {
    /// One name, or none where the item is itself the list.
    pub(super) path: Vec<String>,
    pub(super) things: Things,
    /// Whether it holds the item's own fields, as the `properties` of a GeoJSON feature do.
    pub(super) is_wrapper: bool,
}

pub(super) enum Identity {
    Fields(Vec<Vec<String>>),
    Member,
    Itself,
    Single,
}

impl Identity {
    pub(super) fn spelt(&self) -> Option<String> {
        Some(match self {
            Identity::Fields(parts) => names::list(parts),
            Identity::Member => "$member".to_owned(),
            Identity::Itself => "$".to_owned(),
            Identity::Single => return None,
        })
    }

    pub(super) fn parts(&self) -> &[Vec<String>] {
        match self {
            Identity::Fields(parts) => parts,
            _ => &[],
        }
    }
}

impl Things {
    pub(super) fn root(
        noun: String,
        identity: Identity,
        profile: Profile,
        items: &[Node<'_>],
    ) -> Self {
        let comes_and_goes = !matches!(identity, Identity::Single);
        let mut root = Things::new(noun, identity, profile, comes_and_goes);
        root.find_blocks(items, LEVELS);
        if matches!(root.identity, Identity::Member) && root.profile.kinds == Kinds::LIST {
            let noun = root.noun.clone()
                + if are_versions(items) {
                    "Version"
                } else {
                    "Item"
                };
            let things = children(items, &root.profile, noun, LEVELS);
            root.blocks.extend(things.map(|things| DraftedBlock {
                path: Vec::new(),
                things,
                is_wrapper: false,
            }));
        }
        root
    }

    fn new(noun: String, identity: Identity, profile: Profile, comes_and_goes: bool) -> Self {
        let is_key = |name: &&String| identity.parts().iter().any(|part| part.iter().eq([*name]));
        let fields = profile.members.keys().filter(|name| !is_key(name));
        Things {
            fields: fields.cloned().collect(),
            blocks: Vec::new(),
            noun,
            identity,
            profile,
            comes_and_goes,
        }
    }

    /// Makes blocks, `levels` deep, of the first fields that hold children or a nested object.
    fn find_blocks(&mut self, items: &[Node<'_>], levels: usize) {
        if levels == 0 {
            return;
        }
        let is_nested =
            |field: &Profile| field.kinds.meets(Kinds::OBJECT) && !field.is_dictionary();
        let is_wrapper = |name: &str, field: &Profile| {
            is_among(name, WRAPPER_WORDS) && is_nested(field) && field.count == self.profile.count
        };
        let fields = self.profile.members.iter();
        let mut fields: Vec<_> = fields
            .filter(|(_, it)| [Kinds::LIST, Kinds::OBJECT].contains(&it.kinds.but_null()))
            .collect();
        fields.sort_by_key(|(name, field)| !is_wrapper(name, field));
        let mut blocks: Vec<DraftedBlock> = Vec::new();
        for (name, field) in fields.into_iter().take(TRIED_BLOCKS) {
            let is_alike = |block: &&DraftedBlock| block.things.is_nested() == is_nested(field);
            if blocks.iter().filter(is_alike).count() == BLOCKS {
                continue;
            }
            let values: Vec<_> = items.iter().filter_map(|item| item.get(name)).collect();
            let is_nameless = is_wrapper(name, field)
                || levels < LEVELS
                    && self.is_nested()
                    && is_among(name, LIST_WORDS)
                    && !is_nested(field);
            let noun = match is_nameless {
                true => self.noun.clone(),
                false => self.noun.clone() + &names::part(name),
            };
            let things = match is_nested(field) {
                true => self.nested(name, &values, noun, levels),
                false => children(&values, field, names::singular(&noun), levels),
            };
            blocks.extend(things.map(|things| DraftedBlock {
                path: vec![name.clone()],
                things,
                is_wrapper: is_wrapper(name, field),
            }));
        }
        self.fields
            .retain(|name| blocks.iter().all(|it| it.path[0] != *name));
        if blocks.iter().any(|block| block.is_wrapper) {
            self.fields.retain(|name| !is_packaging(name, items));
        }
        // A wrapper's events go by the item's name, unless something else has taken it.
        let wrappers = blocks.iter_mut().filter(|block| block.is_wrapper);
        for wrapper in wrappers.skip(usize::from(self.fields.is_empty())) {
            wrapper.things.noun += &names::part(&wrapper.path[0]);
        }
        self.blocks = blocks;
    }

    fn nested(
        &self,
        name: &str,
        values: &[Node<'_>],
        noun: String,
        levels: usize,
    ) -> Option<Things> {
        let profile = Profile::of(values.iter().copied());
        let comes_and_goes = profile.count < self.profile.count;
        let mut things = Things::new(noun, Identity::Single, profile, comes_and_goes);
        let key = self.identity.parts();
        things
            .fields
            .retain(|inner| !key.iter().any(|part| *part == [name, inner]));
        if things.fields.is_empty() {
            return None;
        }
        things.find_blocks(values, levels - 1);
        Some(things)
    }

    pub(super) fn is_nested(&self) -> bool {
        matches!(self.identity, Identity::Single)
    }
}

/// Whether each list holds versions of one thing, and not several things that have a version.
fn are_versions(lists: &[Node<'_>]) -> bool {
    lists.iter().all(|list| {
        let mut names = list.elements().map(|it| it.get("name").map(Node::raw));
        let first = names.next().flatten();
        names.all(|name| name == first) && list.elements().all(|it| it.get("version").is_some())
    })
}

fn is_packaging(name: &str, items: &[Node<'_>]) -> bool {
    let mut values = items.iter().map(|item| item.get(name).map(Node::raw));
    let first = values.next().flatten();
    is_among(name, ANSWER_WORDS) || is_among(name, SORT_WORDS) && values.all(|it| it == first)
}

/// A list with no likely identity stays a plain field: a wrong guess would refuse later snapshots.
fn children<'a>(
    values: &[Node<'a>],
    field: &Profile,
    noun: String,
    levels: usize,
) -> Option<Things> {
    let inside = |value: Node<'a>| value.elements().chain(value.members().map(|(_, it)| it));
    let children: Vec<_> = (values.iter().enumerate())
        .flat_map(|(parent, &value)| inside(value).map(move |child| (parent, child)))
        .collect();
    let nodes: Vec<_> = children.iter().map(|&(_, child)| child).collect();
    let profile = Profile::of(nodes.iter().copied());
    let identity = match profile.kinds {
        _ if field.is_dictionary() => Identity::Member,
        Kinds::STRING if nodes.iter().all(|&it| key_text(Some(it)).is_ok()) => Identity::Itself,
        Kinds::OBJECT => {
            let is_likely = |key: &Key| !key.is_weak();
            let key = Search::new(&children, &profile, &noun).best(0, is_likely)?;
            Identity::Fields(key.parts)
        }
        _ => return None,
    };
    // An event must say which child it is about, and `$parent` reaches the fields one level up.
    let levels = usize::from(levels > 1 && !identity.parts().is_empty());
    let mut things = Things::new(noun, identity, profile, true);
    things.find_blocks(&nodes, levels);
    Some(things)
}
