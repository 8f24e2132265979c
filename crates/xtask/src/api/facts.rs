//! What a program may rely on, as sentences, read from rustdoc's and cargo's JSON.
//!
//! Types are left out, since most changes to a signature's types are meant to accept more. The
//! released programs check those.

use std::collections::BTreeSet;

use serde_json::Value;

/// Traits that the compiler implements, and that no stable program can name or would rely on.
const INCIDENTAL: [&str; 5] =
    ["Freeze", "UnsafeUnpin", "StructuralPartialEq", "UnwindSafe", "RefUnwindSafe"];

/// The features of the published packages, from `cargo metadata`.
pub fn of_packages(metadata: &Value) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for package in list(&metadata["packages"]).iter().filter(|it| it["publish"].is_null()) {
        let (name, features) = (text(&package["name"]), &package["features"]);
        let all = features.as_object().into_iter().flatten();
        facts.extend(all.map(|(feature, _)| format!("{name} has the feature {feature}")));
        let defaults = list(&features["default"]).iter().map(text);
        facts.extend(defaults.map(|feature| format!("{name} has {feature} by default")));
    }
    facts
}

/// The facts about every documented item of a crate, under each path that leads to it.
pub fn of_library(json: &Value) -> BTreeSet<String> {
    let mut library = Library { index: &json["index"], facts: BTreeSet::new() };
    let root = library.item(&json["root"]);
    library.describe(text(&root["name"]), root);
    library.facts
}

struct Library<'a> {
    index: &'a Value,
    facts: BTreeSet<String>,
}

impl<'a> Library<'a> {
    /// Null for an item of another crate.
    fn item(&self, id: &Value) -> &'a Value {
        &self.index[id.to_string()]
    }

    fn describe(&mut self, path: &str, item: &'a Value) {
        self.facts.insert(format!("{path} exists"));
        let Some((kind, inner)) = item["inner"].as_object().and_then(|it| it.iter().next()) else {
            return;
        };
        match kind.as_str() {
            "module" | "trait" => self.describe_all(path, &inner["items"]),
            "function" => self.describe_function(path, inner),
            "struct" | "enum" | "variant" => {
                self.describe_parts(path, item, inner);
                for id in list(&inner["impls"]) {
                    self.describe_impl(path, &self.item(id)["inner"]["impl"]);
                }
            }
            _ => {}
        }
        if inner["is_dyn_compatible"] == true {
            self.facts.insert(format!("{path} can be a trait object"));
        }
    }

    fn describe_all(&mut self, parent: &str, ids: &Value) {
        for item in Vec::from_iter(list(ids).iter().map(|id| self.item(id))) {
            let import = &item["inner"]["use"];
            if import["is_glob"] == true {
                self.describe_all(parent, &self.item(&import["id"])["inner"]["module"]["items"]);
            } else if let Some(name) = import["name"].as_str() {
                self.describe(&format!("{parent}::{name}"), self.item(&import["id"]));
            } else if let Some(name) = item["name"].as_str() {
                self.describe(&format!("{parent}::{name}"), item);
            }
        }
    }

    fn describe_function(&mut self, path: &str, function: &Value) {
        let is_written = |parameter: &&Value| {
            let kind = &parameter["kind"];
            kind["lifetime"].is_null() && kind["type"]["is_synthetic"] != true
        };
        let generics = list(&function["generics"]["params"]).iter().filter(is_written).count();
        let arguments = list(&function["sig"]["inputs"]).len();
        self.facts.insert(format!("{path} takes {arguments} arguments"));
        for (holds, fact) in [
            (generics > 0, &*format!("takes {generics} generic arguments")),
            (function["header"]["is_unsafe"] == false, "is safe"),
            (function["header"]["is_const"] == true, "is const"),
        ] {
            self.facts.extend(holds.then(|| format!("{path} {fact}")));
        }
    }

    /// The fields or the variants, and whether a program may list them all.
    fn describe_parts(&mut self, path: &str, item: &Value, inner: &Value) {
        let kind = &inner["kind"];
        let named = if kind["plain"].is_null() { &kind["struct"] } else { &kind["plain"] };
        let mut parts = Vec::new();
        for ids in [&inner["variants"], &named["fields"], &kind["tuple"]] {
            self.describe_all(path, ids);
            parts.extend(list(ids).iter().map(|id| self.item(id)["name"].as_str()));
        }
        let may_grow = list(&item["attrs"]).iter().any(|attribute| attribute == "non_exhaustive")
            || inner["has_stripped_variants"] == true
            || named["has_stripped_fields"] == true;
        if let Some(parts) =
            parts.into_iter().collect::<Option<BTreeSet<_>>>().filter(|_| !may_grow)
        {
            self.facts.insert(format!("{path} has just the parts {parts:?}"));
        }
    }

    fn describe_impl(&mut self, path: &str, block: &Value) {
        let Some(implemented) = block["trait"]["path"].as_str() else {
            return self.describe_all(path, &block["items"]);
        };
        let name = implemented.rsplit("::").next().unwrap_or_default();
        if block["blanket_impl"].is_null()
            && block["is_negative"] == false
            && !INCIDENTAL.contains(&name)
        {
            self.facts.insert(format!("{path} implements {name}"));
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
