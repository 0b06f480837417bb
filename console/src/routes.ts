import type { Page } from "./core/visit";
import { labPage } from "./lab/page";
import { brokersPage } from "./pages/brokers";
import { doctorPage } from "./pages/doctor";
import { groupPage, groupsPage } from "./pages/groups";
import { historyPage } from "./pages/history";
import { overviewPage } from "./pages/overview";
import { partitionPage } from "./pages/partition";
import { recordsPage } from "./pages/records";
import { topicPage, troublePage } from "./pages/topic";
import { topicsPage } from "./pages/topics";
import { transactionsPage } from "./pages/transactions";
import { heading } from "./widgets/layout";

export interface Route {
  path: string;
  title: string;
  page: Page;
  /** The tab that it belongs under. A route without one is a tab itself. */
  under?: string;
}

export const routes: Route[] = [
  { path: "/", title: "Overview", page: overviewPage },
  { path: "/brokers", title: "Brokers", page: brokersPage },
  { path: "/topics", title: "Topics", page: topicsPage },
  { path: "/topic", title: "Topic", page: topicPage, under: "/topics" },
  { path: "/trouble", title: "Partitions in trouble", page: troublePage, under: "/topics" },
  { path: "/partition", title: "Partition", page: partitionPage, under: "/topics" },
  { path: "/records", title: "Records", page: recordsPage, under: "/topics" },
  { path: "/groups", title: "Groups", page: groupsPage },
  { path: "/group", title: "Group", page: groupPage, under: "/groups" },
  { path: "/transactions", title: "Transactions", page: transactionsPage },
  { path: "/history", title: "History", page: historyPage },
  { path: "/doctor", title: "Doctor", page: doctorPage },
  { path: "/lab", title: "Lab", page: labPage },
];

const missingPage: Page = (visit) => () =>
  heading({ title: "No such page", lead: `The console has nothing at ${visit.address.path}.` });

export function routeTo(path: string): Route {
  return routes.find((r) => r.path === path) ?? { path, title: "No such page", page: missingPage };
}
