//! The paths that a change opens: who can now become somebody else.

use super::pairing::Pair;
use super::side::Side;
use super::{Comparison, Undecided};
use crate::iam::eval::Context;
use crate::iam::sets::ProofGap;
use crate::reach::{self, Counterparts, Graph, NewPaths};

pub fn report(pairs: &[Pair<'_, '_>], sides: [&Side; 2], comparison: &mut Comparison) {
    // An environment that cannot be set up is reported with its policies.
    let [Ok(mut old), Ok(mut new)] =
        sides.map(|side| Graph::new(&side.environments, &Context::default()))
    else {
        return;
    };
    let own =
        pairs.iter().filter(|pair| pair.iter().flatten().all(|subject| subject.holder.is_none()));
    let same = Counterparts {
        identities: own.filter_map(|&[old, new]| Some([old?.identity?, new?.identity?])).collect(),
        scope: &|side, scope| sides[side].relative(scope).to_owned(),
    };
    let NewPaths { paths, is_cut } = reach::new_paths(&mut old, &mut new, &same);
    comparison.paths = paths;
    if is_cut {
        let remedy = Some("ask `iamcheck who-can` about what matters most".to_owned());
        let doubt =
            ProofGap { remedy, ..ProofGap::new("the search for new paths stopped at its limit") };
        comparison.leave_undecided(Undecided::whole(None, doubt));
    }
}
