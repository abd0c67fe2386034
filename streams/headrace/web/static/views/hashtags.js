import { current } from "../api.js";
import { fill, html } from "../dom.js";
import { percent, when } from "../format.js";
import { badge, card, empty, field, meter, table, tallCard } from "../parts.js";

const TAGS = 5;
const TOPICS = 24;
const EXAMPLE = "Took the riverside bike lane to get an espresso";

export default function hashtags(view) {
  const [tags, topics, suggestions] = [html(".tags"), html(".tiles.topics.padded"), html(".scroll")];
  const text = html(
    "textarea",
    { rows: 3, maxlength: 10_000, placeholder: "What is happening?" },
    view.site.simulated && EXAMPLE,
  );
  const author = html("input", { maxlength: 256, placeholder: "Anyone" });

  function append(tag) {
    text.value = `${text.value.trimEnd()} #${tag} `.trimStart();
    text.focus();
    suggest();
  }

  const suggest = view.repeat(5000, async () => {
    const answer = await view.ask({ text: text.value, user: author.value.trim() || null, count: TAGS });
    const row = ({ tag, score }) =>
      html(
        "button.item",
        { type: "button", title: "Add it to the post", onclick: () => append(tag) },
        html("span.line", html("strong.cut", `#${tag}`), html("span.number", percent(score))),
        meter(score),
      );
    fill(
      tags,
      answer.tags.length
        ? answer.tags.map(row)
        : empty("No tags to suggest", "Tags are learnt from posts that have them."),
    );
  });
  text.oninput = author.oninput = suggest;

  view.repeat(5000, async () => {
    const found = (await current("hashtags", view.region))
      .sort((a, b) => b.weight - a.weight)
      .slice(0, TOPICS);
    const none = empty("No topics yet", `Send posts to the topic ${view.site.topics.tweets}.`);
    fill(topics, found.length ? found.map((topic) => topicTile(topic, found[0].weight)) : none);
  });

  view.follow({ key: view.region, type: "suggestion" }, 30, (found) => {
    const rows = found.map((one) => [
      when(one.time),
      one.user ?? one.tweet,
      html(
        ".wrap",
        one.tags.map(({ tag }) => badge(`#${tag}`, "accent")),
      ),
    ]);
    const none = empty("None lately", "A post with no tag gets one when the model is confident.");
    fill(suggestions, rows.length ? table({ Time: "when", Author: "text", Tags: "plain" }, rows) : none);
  });

  return [
    html(
      ".split.screenful",
      html(
        ".stack",
        card(
          "Try a post",
          "Tags appear as you type",
          html(".padded.form", field("Post", text), field("Author", author)),
          tags,
        ),
        tallCard("Suggested for live posts", null, suggestions),
      ),
      card("Topics", "By their share of recent posts", html(".scroll", topics)),
    ),
  ];
}

function topicTile({ words, tags, weight }, heaviest) {
  return html(
    ".topic",
    html(
      ".line",
      html("strong.cut", words.slice(0, 3).join(", ")),
      html("span.soft.number", percent(weight)),
    ),
    meter(weight / heaviest),
    html("p.soft", words.slice(3).join(", ")),
    html(
      ".wrap",
      tags.slice(0, 3).map((tag) => badge(`#${tag}`, "accent")),
    ),
  );
}
