from headrace.pipelines import Pipeline
from headrace_models.hashtags import HashtagAnswer, HashtagModel, HashtagQuery, HashtagSettings, Suggestion
from headrace_models.hashtags.evaluation import evaluate

pipeline = Pipeline(
    name="hashtags",
    streams=("tweets",),
    model=HashtagModel,
    settings=HashtagSettings,
    query=HashtagQuery,
    answer=HashtagAnswer,
    results=(Suggestion,),
    evaluate=evaluate,
)
