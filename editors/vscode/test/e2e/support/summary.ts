const HEADINGS = [
  "Primary Request and Intent",
  "Key Technical Concepts",
  "Files and Code Sections",
  "Errors and Fixes",
  "Problem Solving",
  "All User Messages",
  "Pending Tasks",
  "Current Work",
  "Optional Next Step",
];

/** What a mock model answers. */
export function summaryBy(author: string): string {
  const section = (heading: string, index: number) =>
    `## ${index + 1}. ${heading}\n${author} wrote part ${index + 1}, on ${heading.toLowerCase()} in the parser's rewrite.`;
  return HEADINGS.map(section).join("\n\n");
}
