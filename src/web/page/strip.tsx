import { type Mark, STRIP_LENGTH } from "../view.js";
import { w } from "./words.js";

const HEIGHTS = { quiet: 4, news: 14, failed: 20 };

/** Draws a loop's last ticks as three SVG paths. The kinds differ in height as well as in colour. */
export function Strip({ marks }: { marks: Mark[] }) {
  const bars = (kind: Mark) =>
    marks.flatMap((mark, index) => (mark === kind ? `M${index * 5} 20h3v-${HEIGHTS[kind]}h-3z` : []));
  const quiet = bars("quiet");
  const news = bars("news");
  const failed = bars("failed");
  const label = w.panel.strip(quiet.length, news.length, failed.length);
  return (
    <svg class="strip" viewBox={`0 0 ${STRIP_LENGTH * 5} 21`} preserveAspectRatio="none" role="img" aria-label={label}>
      <title>{label}</title>
      <path class="base" d={`M0 20h${STRIP_LENGTH * 5}v1H0z`} />
      <path class="quiet" d={quiet.join("")} />
      <path class="news" d={news.join("")} />
      <path class="failed" d={failed.join("")} />
    </svg>
  );
}
