{# A Jinja template: altlas fills in the labels of the project under review. #}
<View>
  <View style="border-left: 4px solid #F4AA2A; background: rgba(244, 170, 42, 0.12); padding: 8px 14px">
    <View style="font-weight: 500"><Text name="reason" value="$reason"/></View>
    <Text name="votes" value="Votes: $votes"/>
    <View style="padding-left: 8px"><HyperText name="links" value="$links" inline="true" clickableLinks="true"/></View>
  </View>
  <View style="font-size: 1.15em; line-height: 1.6; margin: 12px 0">
    <HyperText name="evidence" value="$evidence" inline="true"/>
  </View>
  <Header value="Verdict" size="5"/>
  <Choices name="verdict" toName="evidence" choice="single" showInline="true" required="true">
    <Choice value="keep" hotkey="1" hint="The majority's answer stands; on a tie, the answer below."/>
    <Choice value="correct" hotkey="2" hint="The answer below replaces the majority's."/>
    <Choice value="both readings hold" hotkey="3" hint="The majority's answer and the one below, or else the runner-up."/>
    <Choice value="ask for more votes" hotkey="4" hint="The task goes back to the crowd."/>
    <Choice value="exclude" hotkey="5" hint="The item leaves training and the exported data."/>
  </Choices>
{% if spans %}
  <Header value="Proposed answer: relabel, redraw or delete the span, or add one" size="5"/>
  <Labels name="label" toName="text">
  {% for label in labels %}
    <Label value="{{ label }}"/>
  {% endfor %}
  </Labels>
  <View style="line-height: 1.8"><Text name="text" value="$text" granularity="word"/></View>
{% else %}
  <Header value="Proposed answer" size="5"/>
  <Choices name="label" toName="evidence" choice="single" required="true" layout="{{ 'select' if labels | length > 40 else 'inline' }}">
  {% for label in labels %}
    <Choice value="{{ label }}"/>
  {% endfor %}
  </Choices>
{% endif %}
</View>
