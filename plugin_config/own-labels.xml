{# A Jinja template: `altlas load` fills in the labels of a file. #}
<View>
{% if spans %}
  <Labels name="label" toName="text">
  {% for label in labels %}
    <Label value="{{ label }}"/>
  {% endfor %}
  </Labels>
  <Text name="text" value="$text" granularity="word"/>
{% else %}
  {% if "context_before" in context %}
  <View style="opacity: 0.6"><Text name="context_before" value="$context_before"/></View>
  {% endif %}
  <View style="margin: 8px 0"><Text name="text" value="$text"/></View>
  {% if pair %}
  <View style="margin: 8px 0"><Text name="text2" value="$text2"/></View>
  {% endif %}
  {% if "context_after" in context %}
  <View style="opacity: 0.6"><Text name="context_after" value="$context_after"/></View>
  {% endif %}
  <Choices name="label" toName="text" choice="{{ 'multiple' if multiple else 'single' }}" showInline="true" required="true">
  {% for label in labels %}
    <Choice value="{{ label }}"/>
  {% endfor %}
  </Choices>
{% endif %}
</View>
