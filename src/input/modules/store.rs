//! What the cache holds of a package, and how it gets there.

use super::source::{Package, Revision};
use super::version;
use crate::input::files::cache::{self, Tree};
use crate::input::files::remote::{Failure, Remote};

/// The copy to read, found without the network.
pub fn cached(package: &Package) -> Option<Tree> {
    if let Revision::Constraint(constraint) = &package.revision
        && !package.is_pinned()
        && let Some((newest, _)) = version::newest(&known_tags(package), constraint)
        && let Some(tree) = recorded(&package.at(&newest))
    {
        return Some(tree);
    }
    // An older version that merely happens to be in the cache is not what would be deployed.
    recorded(package)
}

/// The repository's version tags, as they were when last listed.
pub fn known_tags(package: &Package) -> Vec<String> {
    let record = cache::record(&tags_key(package)).unwrap_or_default();
    record.lines().map(str::to_owned).collect()
}

pub fn list_tags(package: &Package, remote: &Remote<'_>) -> Result<Vec<String>, Failure> {
    let mut tags = remote.tags()?;
    tags.retain(|tag| version::of_tag(tag).is_some());
    cache::write_record(&tags_key(package), &tags.join("\n"))?;
    Ok(tags)
}

/// Makes [`cached`] give what `package` means today.
pub fn download(package: &Package, remote: &Remote<'_>) -> Result<(), Failure> {
    let tree = match &package.revision {
        Revision::Ref(name) => remote.download(name, &format!("{}@{name}", package.name))?,
        Revision::Constraint(constraint) => {
            let tags = list_tags(package, remote)?;
            let (version, tag) =
                version::newest(&tags, constraint).ok_or(Failure::NoSuchVersion)?;
            let release = package.at(&version);
            let name = format!("{}@{version}", package.name);
            let tree = match recorded(&release) {
                Some(tree) => tree,
                None => remote.download(&format!("refs/tags/{tag}"), &name)?,
            };
            cache::write_record(&key(&release), &tree.id)?;
            tree
        }
    };
    Ok(cache::write_record(&key(package), &tree.id)?)
}

fn recorded(package: &Package) -> Option<Tree> {
    Tree::open(&cache::record(&key(package))?)
}

fn key(package: &Package) -> String {
    match &package.revision {
        Revision::Constraint(constraint) => format!("version {} {constraint}", package.url),
        Revision::Ref(name) => format!("ref {} {name}", package.url),
    }
}

fn tags_key(package: &Package) -> String {
    format!("tags {}", package.url)
}
