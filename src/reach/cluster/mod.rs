//! The links that a cluster's configuration makes: service accounts to roles, pods to nodes, and rights to pods.

mod accounts;
mod clusters;
mod hubs;
mod irsa;
mod nodes;
mod rights;

use super::graph::Graph;
use clusters::Clusters;

impl Graph<'_> {
    pub(super) fn add_clusters(&mut self) {
        let mut clusters = Clusters::new(&self.places);
        let places = 0..self.places.list.len();
        places.clone().for_each(|place| self.add_service_accounts(place, &mut clusters));
        self.add_web_identities(&mut clusters);
        places.clone().for_each(|place| self.add_members(place, &mut clusters));
        self.add_bindings(&mut clusters);
        for place in places {
            self.add_node_roles(place, &mut clusters);
            self.add_launchers(place, &mut clusters);
        }
        clusters.list.iter_mut().for_each(|cluster| self.link_hubs(cluster));
    }
}
