//! Does what a program is told agree with the rest of the inputs?

use super::{Problem, RUN_AS_INSTALLED, Wiring};
use crate::iam::policy::{Truth, same_text};
use crate::project::settings::{QUEUE, interruption_queues, queues};
use crate::text::{Gap, Located, hole};

impl Wiring<'_> {
    pub(super) fn disagreements(&self) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.about_cluster_name());
        for (name, value) in self.subject.facts(self.workload).flat_map(|facts| &facts.settings) {
            if self.setup.settings.iter().any(|(given, _)| given == name) {
                continue;
            }
            if let Some(bare) =
                self.workload.setting(name).and_then(|setting| setting.name_in(&value.value))
            {
                let reason = format!("it takes its {name} by name, and is given an ARN or a URL");
                let gap = Gap::new(reason, &value.span).with_remedy(format!("give only `{bare}`"));
                problems.push(Problem::wrong(RUN_AS_INSTALLED, gap));
            } else if name == QUEUE {
                problems.extend(self.about_queue(value));
            }
        }
        problems
    }

    fn about_cluster_name(&self) -> Option<Problem> {
        let cluster = &self.subject.inventory.cluster;
        let names: Vec<_> =
            cluster.name.iter().chain(cluster.eks.iter().map(|cluster| &cluster.name)).collect();
        let mut told = self
            .subject
            .facts(self.workload)
            .filter_map(|facts| facts.release.as_ref()?.cluster.as_ref());
        let told = told.find(|told| {
            names.iter().all(|name| same_text(&name.value, &told.value) == Truth::No)
        })?;
        let name = names.first().filter(|_| self.setup.cluster.is_none())?;
        let reason = format!(
            "it is told that its cluster is `{}`, and the cluster is `{}`",
            told.value, name.value
        );
        let gap = Gap::new(reason, &told.span).with_remedy("correct one of them");
        Some(Problem::disagreement(RUN_AS_INSTALLED, gap, &name.span, "the cluster's name"))
    }

    fn about_queue(&self, told: &Located<String>) -> Option<Problem> {
        let inventory = &*self.subject.inventory;
        if hole::whole(&told.value).is_some()
            || queues(inventory).any(|(name, _)| same_text(name, &told.value) != Truth::No)
        {
            return None;
        }
        let (name, span) = interruption_queues(inventory, self.workload, self.cluster()).next()?;
        let reason = format!(
            "it is told that its queue is `{}`, and the inputs create `{name}`",
            told.value
        );
        let gap = Gap::new(reason, &told.span).with_remedy("correct one of them");
        Some(Problem::disagreement(RUN_AS_INSTALLED, gap, span, "the queue"))
    }
}
